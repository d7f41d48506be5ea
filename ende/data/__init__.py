"""Spans, sentences and documents: reading, splitting and sampling them."""
