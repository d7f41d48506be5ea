"""Rendering prompts within a token budget, reading replies and grounding them in the text."""
