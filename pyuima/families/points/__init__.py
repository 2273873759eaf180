"""Point processes: Hawkes processes and intensity regression, on exact event times."""
