"""A spaCy pipeline's entity recogniser alone, in a process for each core. Arguments: MODEL TEXTS OUT."""

import json
import multiprocessing
import os
import sys
from pathlib import Path

import spacy

multiprocessing.set_start_method("fork")  # the quickest: each process inherits the loaded model
nlp = spacy.load(sys.argv[1], exclude=["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"])
texts = [json.loads(line)["text"] for line in Path(sys.argv[2]).read_text().splitlines()]
documents = nlp.pipe(texts, batch_size=128, n_process=os.cpu_count())
found = ([(entity.start_char, entity.end_char, entity.label_) for entity in document.ents] for document in documents)
Path(sys.argv[3]).write_text("".join(f"{json.dumps(entities)}\n" for entities in found))
