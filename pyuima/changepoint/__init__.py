"""Changes in a diffusion's parameters."""
