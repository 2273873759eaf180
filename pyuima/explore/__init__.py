"""First looks at several series, and at what simulated paths are worth."""
