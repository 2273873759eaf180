"""The mathematics of each family of laws. `laws.table` gives them R's names."""
