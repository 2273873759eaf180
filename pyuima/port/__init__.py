"""From an R script to Python."""
