"""Metrics and protocols, the same for every method."""
