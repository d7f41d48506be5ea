"""POS tags and constituency trees."""
