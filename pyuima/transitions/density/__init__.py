"""The transition density of any diffusion in one equation."""
