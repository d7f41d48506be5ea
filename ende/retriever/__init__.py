"""The four encoders, their training, and the selection of demonstrations."""
