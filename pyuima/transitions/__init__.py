"""The law of a model's state after a step."""
