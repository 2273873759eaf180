"""Asymptotic expansions of a diffusion's law as its noise becomes small."""
