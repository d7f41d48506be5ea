"""What is decided when an index is built. The command line makes a flag of each field."""

from dataclasses import dataclass, field
from typing import Literal

Syntax = Literal["builtin", "stanza", "given", "none"]


@dataclass(frozen=True)
class BuildSettings:
    seed: int = field(default=0, metadata={"help": "One seed gives one index."})
    lang: str = field(default="en", metadata={"help": "The pool's language; the default models follow from it."})
    syntax: Syntax | None = field(
        default=None, metadata={"help": "Source of tags and trees. Default: builtin for English, else none."}
    )
    sentence_model: str | None = field(default=None, metadata={"help": "A sentence-transformers model."})
    word_model: str | None = field(default=None, metadata={"help": "A Hugging Face encoder, for word states."})
