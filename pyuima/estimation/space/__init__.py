"""The values that parameters may take: their ranges, constraints, symmetries and coordinates."""
