"""What follows from a model by its generator: expectations and prices, exit times and the stationary law."""
