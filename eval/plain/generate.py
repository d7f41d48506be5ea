"""The pipeline a user would write: kNN demonstrations, then fp32 flan-t5-base. Arguments: POOL TEXTS OUT."""

import json
import sys
from pathlib import Path

from sentence_transformers import SentenceTransformer, util
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

pool, records = ([json.loads(line) for line in Path(path).read_text().splitlines()] for path in sys.argv[1:3])
texts = [record["text"] for record in records]
embedder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
nearest = util.semantic_search(embedder.encode(texts), embedder.encode([each["text"] for each in pool]), top_k=3)
types = ", ".join(sorted({entity["type"] for each in pool for entity in each["entities"]}))


def shown(record):
    entities = "; ".join(f"{entity['text']} ({entity['type']})" for entity in record["entities"])
    return f"Sentence: {record['text']}\nEntities: {entities}\n"


prompts = [
    f"List the entities. Types: {types}.\n{''.join(shown(pool[hit['corpus_id']]) for hit in hits)}"
    f"Sentence: {text}\nEntities:"
    for text, hits in zip(texts, nearest, strict=True)
]
tokenizer = AutoTokenizer.from_pretrained("google/flan-t5-base")
model = AutoModelForSeq2SeqLM.from_pretrained("google/flan-t5-base", dtype="float32")
replies = []
for start in range(0, len(prompts), 8):
    batch = tokenizer(prompts[start : start + 8], return_tensors="pt", padding=True)
    replies += tokenizer.batch_decode(model.generate(**batch, max_new_tokens=32), skip_special_tokens=True)
Path(sys.argv[3]).write_text("".join(f"{json.dumps(reply)}\n" for reply in replies))
