"""Checks of a fit: residuals, profiles and tests."""
