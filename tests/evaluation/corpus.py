"""A small made-up corpus, and a method that needs no model."""

import json
import random
from dataclasses import replace

from ende.data.formats import to_record
from ende.data.types import Document, Span

NAMES = {
    "person": ["Ada Lovelace", "Grace Hopper", "Alan Turing", "Marie Curie", "Niels Bohr", "Emmy Noether"],
    "city": ["Paris", "Lagos", "Buenos Aires", "Kyoto", "Oslo", "New Delhi"],
    "day": ["Monday", "Tuesday", "Friday", "Sunday"],
}
PATTERNS = ["person flew to city", "on day we met person", "it rains in city on day", "person wrote", "nobody came"]


def corpus(size, seed=0):
    generator = random.Random(seed)
    documents = []
    for number in range(size):
        tokens, entities = [], []
        for word in PATTERNS[number % len(PATTERNS)].split():
            words = generator.choice(NAMES[word]).split() if word in NAMES else [word]
            if word in NAMES:
                entities.append(Span(len(tokens), len(tokens) + len(words), word))
            tokens += words
        documents.append(Document.from_tokens([*tokens, str(1000 * seed + number)], entities))
    return documents


def write(path, documents):
    path.write_text("".join(json.dumps(to_record(document)) + "\n" for document in documents))
    return path


class Gazetteer:
    """Finds the support set's mentions again, and keeps what it was shown."""

    def __init__(self, status="ok"):
        self.status, self.supports, self.asked = status, [], []

    def fit(self, support, seed):
        self.supports.append(support)
        return self

    def extract_all(self, documents):
        known = {d.text[e.start : e.end]: e.type for d in self.supports[-1] for e in d.entities}
        for document in documents:
            self.asked.append(document)
            found = [(document.text.find(name), name) for name in known if name in document.text]
            entities = tuple(Span(at, at + len(name), known[name], score=0.9) for at, name in found)
            yield replace(document, entities=entities, status=self.status)
