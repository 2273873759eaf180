"""When a process is observed, and what was seen."""
