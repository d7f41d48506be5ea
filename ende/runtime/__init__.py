"""Frozen models, exported once and run without torch where that is faster."""
