"""Choosing among models: rankings, information criteria and penalties."""
