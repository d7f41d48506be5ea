"""Nested spans drawn for people: in a terminal and in a browser."""
