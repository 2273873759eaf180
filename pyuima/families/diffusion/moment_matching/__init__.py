"""Kramers-Moyal moment matching."""
