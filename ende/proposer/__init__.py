"""The span model: which stretches of a sentence are entities, of which type, and how likely."""
