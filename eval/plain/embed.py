"""A pool's sentence vectors, in a FAISS file. Arguments: POOL OUT."""

import json
import sys
from pathlib import Path

import faiss
from sentence_transformers import SentenceTransformer

texts = [json.loads(line)["text"] for line in Path(sys.argv[1]).read_text().splitlines()]
vectors = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(texts, normalize_embeddings=True)
index = faiss.IndexFlatIP(vectors.shape[1])
index.add(vectors)
faiss.write_index(index, sys.argv[2])
