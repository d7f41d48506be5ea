"""What syntax says about a span's edges. Tags may be Penn's or Universal Dependencies'."""

from functools import partial

import numpy as np

from ende.data.types import crosses
from ende.encoding.encoder import EncodedSentence

# Each cue with its weight before a pool is seen. Training starts from these and is drawn back towards them.
PRIOR = {
    "is a noun phrase": 0.2,
    "log-probability of a noun phrase": 0.0,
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
_COLUMNS = {name: column for column, name in enumerate(PRIOR)}
# Each set holds the beginnings of tags.
_PROPER_NOUNS = "NNP", "PROPN"
_NOUNS = "NN", "NOUN", "PROPN"
_NOMINALS = *_NOUNS, "PRP", "PRON", "CD", "NUM", "FW"
_VERBS = "VB", "MD", "VERB", "AUX"
_FINITE_VERBS = "VBZ", "VBP", "VBD", "MD", "AUX"
_FUNCTION_WORDS = "IN", "CC", "TO", "RB", "W", "POS", "ADP", "ADV", "SCONJ", "PART"
_PUNCTUATION = *",.:-`'", "HYPH", "PUNCT"
_ARTICLES = "DT", "DET"
_DETERMINERS = *_ARTICLES, "PRP$"
_BRACKET_DEPTH = {"(": 1, "[": 1, "（": 1, ")": -1, "]": -1, "）": -1}
_LEAST_PROBABILITY, _LOG_RANGE = 1e-3, 7  # together they put a log-probability between 0 and 1


def cues(encoded: EncodedSentence, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """[spans, cues], in the order of `PRIOR`."""
    brackets = np.array([_BRACKET_DEPTH.get(token, 0) for token in encoded.sentence.tokens])
    columns = {"has an unmatched bracket": _count(brackets, start, end) != 0}
    if encoded.sentence.pos:
        columns |= _phrase_cues(encoded, start, end) | _tag_cues(encoded, start, end)
    table = np.zeros((len(start), len(PRIOR)), np.float32)
    for name, column in columns.items():
        table[:, _COLUMNS[name]] = column
    return table


def _count(values: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    running = np.concatenate([[0], np.cumsum(values)])
    return running[end] - running[start]


def _phrase_cues(encoded: EncodedSentence, start: np.ndarray, end: np.ndarray) -> dict[str, np.ndarray]:
    chart = encoded.noun_phrases.astype(np.float32)  # by first word and width - 1
    words, widest = chart.shape
    width = end - start
    is_phrase = chart[start, np.minimum(width, widest) - 1] * (width <= widest)

    starts_phrase = chart.max(axis=1)
    ends_phrase = np.zeros(words + widest, np.float32)
    last_words = np.add.outer(np.arange(words), np.arange(widest))
    np.maximum.at(ends_phrase, last_words, chart)

    without_article = is_phrase * ~_tagged(encoded, _ARTICLES)[start]
    after_determiner = chart[start - 1, np.minimum(width, widest - 1)] * _tagged(encoded, _DETERMINERS)[start - 1]
    phrases = np.array([(phrase.start, phrase.end) for phrase in encoded.sentence.constituents]).reshape(-1, 2)
    return {
        "is a noun phrase": is_phrase,
        "log-probability of a noun phrase": np.log(is_phrase + _LEAST_PROBABILITY) / _LOG_RANGE + 1,
        "crosses a phrase": crosses(start, end, phrases[:, :1], phrases[:, 1:]).any(axis=0),
        "ends where a noun phrase ends": ends_phrase[end - 1],
        "starts where a noun phrase starts": starts_phrase[start],
        "is a noun phrase without its determiner": np.maximum(without_article, after_determiner),
    }


def _tag_cues(encoded: EncodedSentence, start: np.ndarray, end: np.ndarray) -> dict[str, np.ndarray]:
    count = partial(_count, start=start, end=end)
    noun, proper = _tagged(encoded, _NOUNS), _tagged(encoded, _PROPER_NOUNS)
    outsider = _tagged(encoded, (*_VERBS, *_FUNCTION_WORDS, *_PUNCTUATION))
    return {
        "ends in a nominal": _tagged(encoded, _NOMINALS)[end - 1],
        "starts with a verb, a function word or punctuation": outsider[start],
        "ends inside a run of nouns": noun[end - 1] & noun[end],
        "starts inside a run of nouns": noun[start] & noun[start - 1],
        "is all proper nouns": count(proper) == end - start,
        "cuts a run of proper nouns": (proper[end - 1] & proper[end]) | (proper[start] & proper[start - 1]),
        "holds a finite verb": count(_tagged(encoded, _FINITE_VERBS)) > 0,
        "holds a verb, a function word or punctuation": count(outsider) > 0,
        "starts with an article": _tagged(encoded, _ARTICLES)[start],
    }


def _tagged(encoded: EncodedSentence, tag_set: tuple[str, ...]) -> np.ndarray:
    """A flag for each word, and a last one that stands both before and after the sentence."""
    return np.array([*(tag.startswith(tag_set) for tag in encoded.sentence.pos), False])
