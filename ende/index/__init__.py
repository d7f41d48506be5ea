"""The index folder on disk, and FAISS search."""
