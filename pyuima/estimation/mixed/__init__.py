"""Random effects: parameters that vary between the subjects of a panel, and are integrated out."""
