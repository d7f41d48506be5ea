"""What syntax says about a span's edges. Tags may be Penn's or Universal Dependencies'."""

import numpy as np

from ende.analysis import Analysed

# Each cue with its weight before a pool is seen. Training starts from these and is drawn back towards them.
PRIOR = {
    "is a noun phrase": 0.2,
    "log of that chance": 0.0,
    "crosses a phrase": -0.35,
    "ends where a noun phrase ends": 0.35,
    "starts where a noun phrase starts": 0.0,
    "ends in a nominal": 0.7,
    "starts with a verb, a function word or punctuation": -0.7,
    "ends inside a run of nouns": -0.2,
    "starts inside a run of nouns": -0.2,
    "is all proper nouns": 0.2,
    "cuts a run of proper nouns": -0.7,
    "has an unmatched bracket": -1.4,
    "holds a finite verb": -0.7,
    "is a noun phrase without its determiner": 0.35,
    "holds a verb, a function word or punctuation": -0.2,
    "starts with an article": 0.0,
}
_CLASSES = (
    ("NNP", "PROPN"),
    ("NN", "NOUN", "PROPN"),
    ("NN", "NOUN", "PROPN", "PRP", "PRON", "CD", "NUM", "FW"),
    ("VB", "IN", "CC", "TO", "MD", "RB", "W", "HYPH", "POS", *",.:-`'", "VERB", "AUX", "AD", "SCONJ", "PART", "PUNCT"),
    ("VBZ", "VBP", "VBD", "MD", "AUX"),
    ("DT", "DET"),
    ("DT", "DET", "PRP$"),
)
_BRACKETS = {"(": 1, "[": 1, "（": 1, ")": -1, "]": -1, "）": -1}


def cues(analysed: Analysed, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """[spans, cues] for spans given by their first and last word."""
    sentence, chart = analysed.sentence, analysed.noun_phrases.astype(np.float32)
    tags = [*(sentence.pos or [""] * len(sentence)), ""]  # the extra one lies both before and after the sentence
    proper, noun, nominal, outsider, finite, article, determiner = (
        np.array([tag.startswith(prefixes) and tag != "ADJ" for tag in tags]) for prefixes in _CLASSES
    )
    extra = last - first

    def count(flags: np.ndarray) -> np.ndarray:
        running = np.concatenate([[0], np.cumsum(flags)])
        return running[last + 1] - running[first]

    phrase = chart[first, extra]
    ending = np.zeros(len(sentence) + chart.shape[1], np.float32)
    np.maximum.at(ending, np.add.outer(np.arange(len(sentence)), np.arange(chart.shape[1])), chart)
    with_determiner = chart[first - 1, np.minimum(extra + 1, chart.shape[1] - 1)] * determiner[first - 1]
    starts, ends = np.array([(c.start, c.end - 1) for c in sentence.constituents]).reshape(-1, 2).T[:, :, None]
    crossing = ((first < starts) & (starts <= last) & (last < ends)) | (
        (starts < first) & (first <= ends) & (ends < last)
    )
    columns = (
        phrase,
        np.log(phrase + 1e-3) / 7 + 1,
        crossing.any(axis=0),
        ending[last],
        chart.max(axis=1)[first],
        nominal[last],
        outsider[first],
        noun[last] & noun[last + 1],
        noun[first] & noun[first - 1],
        count(proper) > extra,
        (proper[last] & proper[last + 1]) | (proper[first] & proper[first - 1]),
        count(np.array([_BRACKETS.get(token, 0) for token in sentence.tokens])) != 0,
        count(finite) > 0,
        np.maximum(phrase * ~article[first], with_determiner),
        count(outsider) > 0,
        article[first],
    )
    return np.stack(columns, axis=1, dtype=np.float32)
