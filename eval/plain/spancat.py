"""spaCy's spancat with its default model, trained until it finds its own pool's entities. Arguments: POOL OUT."""

import json
import sys
from pathlib import Path

import spacy
from spacy.tokens import Doc
from spacy.training import Example

FITS, MOST_EPOCHS = 0.99, 1000

spacy.util.fix_random_seed(0)
nlp = spacy.blank("en")
examples = []
for record in map(json.loads, Path(sys.argv[1]).read_text().splitlines()):
    spans = [(entity["start"], entity["end"], entity["type"]) for entity in record["entities"]]
    examples.append(Example.from_dict(Doc(nlp.vocab, record["text"].split(" ")), {"spans": {"sc": spans}}))
widest = max(len(span) for example in examples for span in example.reference.spans["sc"])
suggester = {"@misc": "spacy.ngram_range_suggester.v1", "min_size": 1, "max_size": widest}
nlp.add_pipe("spancat", config={"suggester": suggester})
optimiser = nlp.initialize(lambda: examples)
for epoch in range(1, MOST_EPOCHS + 1):
    for batch in spacy.util.minibatch(examples, 8):
        nlp.update(batch, sgd=optimiser, drop=0.1)
    if epoch % 5 == 0 and nlp.evaluate([example.copy() for example in examples])["spans_sc_f"] >= FITS:
        break
else:
    sys.exit("spancat did not fit its pool.")
nlp.to_disk(sys.argv[2])
print(f"{epoch} epochs")
