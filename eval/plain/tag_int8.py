"""bert-base in int8 on ONNX Runtime, sorted by length, a batch on each core. Arguments: FOLDER TEXTS OUT."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession, SessionOptions
from tokenizers import Tokenizer

BATCH = 16

folder = Path(sys.argv[1])
texts = [json.loads(line)["text"] for line in Path(sys.argv[2]).read_text().splitlines()]
tags = json.loads((folder / "config.json").read_text())["id2label"]
tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
tokenizer.enable_truncation(512)
encodings = tokenizer.encode_batch(texts)
options = SessionOptions()
options.intra_op_num_threads = 1
session = InferenceSession(folder / "int8.onnx", options)
found = [[] for _ in texts]


def tag(batch):
    ids = np.zeros((len(batch), len(encodings[batch[-1]])), np.int64)
    for row, i in enumerate(batch):
        ids[row, : len(encodings[i])] = encodings[i].ids
    [logits] = session.run(None, {"input_ids": ids, "attention_mask": (ids > 0).astype(np.int64)})
    for i, best in zip(batch, logits.argmax(axis=2).tolist(), strict=True):
        for (start, end), number in zip(encodings[i].offsets[1:-1], best[1:], strict=False):
            prefix, _, type_ = tags[str(number)].partition("-")
            if prefix == "I" and found[i] and found[i][-1]["type"] == type_:
                found[i][-1]["end"] = end
            elif type_:
                found[i].append({"start": start, "end": end, "type": type_})


order = sorted(range(len(texts)), key=lambda i: len(encodings[i]))
with ThreadPoolExecutor(os.cpu_count()) as pool:
    list(pool.map(tag, [order[start : start + BATCH] for start in range(0, len(order), BATCH)]))
Path(sys.argv[3]).write_text("".join(f"{json.dumps(entities)}\n" for entities in found))
