"""A warm extractor behind HTTP."""
