"""What CARMA and COGARCH share: a state that a companion matrix moves, and Lévy noise that is recovered and fitted."""
