"""Diffusions: equations driven by Brownian motion alone."""
