"""The search for a contrast's highest maximum."""
