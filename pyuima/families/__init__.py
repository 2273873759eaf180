"""The kinds of model, each a package behind one interface."""
