"""A prompt with a sentence's five nearest neighbours. Arguments: POOL, embed.py's file, SENTENCE."""

import json
import sys
from pathlib import Path

import faiss
from sentence_transformers import SentenceTransformer

lines = Path(sys.argv[1]).read_text().splitlines()
vector = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode([sys.argv[3]], normalize_embeddings=True)
print("List the entities of the last sentence.")
for position in faiss.read_index(sys.argv[2]).search(vector, 5)[1][0]:
    record = json.loads(lines[position])
    print(f"Sentence: {record['text']}\nEntities: {json.dumps([(e['text'], e['type']) for e in record['entities']])}")
print(f"Sentence: {sys.argv[3]}\nEntities:")
