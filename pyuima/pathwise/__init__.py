"""Functions of a simulated path: maps, integrals, and functionals with their expansions."""
