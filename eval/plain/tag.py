"""A token-classification pipeline on fp32 bert-base. Arguments: TEXTS OUT."""

import json
import sys
from pathlib import Path

from transformers import pipeline

texts = [json.loads(line)["text"] for line in Path(sys.argv[1]).read_text().splitlines()]
tagger = pipeline("token-classification", "dslim/bert-base-NER", dtype="float32", aggregation_strategy="simple")
found = tagger(texts, batch_size=8)
Path(sys.argv[2]).write_text("".join(f"{json.dumps(entities, default=float)}\n" for entities in found))
