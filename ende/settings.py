"""What is decided when an index is built. The command line makes a flag of each field."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, get_args

from ende.errors import EndeError

Syntax = Literal["builtin", "stanza", "given", "none"]
DEFAULT_INDEX = Path("indexes/default")
ENGLISH_MODELS = "sentence-transformers/all-MiniLM-L6-v2", "google/flan-t5-base"
MULTILINGUAL_MODELS = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "FacebookAI/xlm-roberta-base"


@dataclass(frozen=True)
class BuildSettings:
    seed: int = field(default=0, metadata={"help": "One seed gives one index."})
    lang: str = field(default="en", metadata={"help": "The pool's language; the default models follow from it."})
    syntax: Syntax | None = field(
        default=None, metadata={"help": "Source of tags and trees. Default: builtin for English, else none."}
    )
    sentence_model: str | None = field(default=None, metadata={"help": "A sentence-transformers model."})
    word_model: str | None = field(default=None, metadata={"help": "A Hugging Face encoder, for word states."})

    def resolved(self) -> "BuildSettings":
        """With the defaults that follow from the language filled in."""
        if self.syntax not in (None, *get_args(Syntax)):
            raise EndeError(f"There is no syntax {self.syntax!r}. Choose from {', '.join(get_args(Syntax))}.")
        if self.seed < 0:
            raise EndeError(f"--seed must be at least 0, not {self.seed}.")
        english = self.lang.lower().replace("_", "-").partition("-")[0] in ("en", "eng", "english")
        if self.syntax == "builtin" and not english:
            raise EndeError("The built-in parser knows only English. Use --syntax stanza, given or none.")
        sentence_model, word_model = ENGLISH_MODELS if english else MULTILINGUAL_MODELS
        return replace(
            self,
            syntax=self.syntax or ("builtin" if english else "none"),
            sentence_model=_anchored(self.sentence_model or sentence_model),
            word_model=_anchored(self.word_model or word_model),
        )

    def kept_by(self, asked: "BuildSettings") -> "BuildSettings":
        """These settings, an index's, for adding to it. `asked` may repeat them but not change them."""
        for name, value in vars(asked).items():
            if value not in (getattr(BuildSettings, name), getattr(self, name)) and _anchored(str(value)) != getattr(
                self, name
            ):
                raise EndeError(
                    f"The index was built with --{name.replace('_', '-')} {getattr(self, name)}, which --add keeps. "
                    "To change it, build a new index from the whole pool."
                )
        return self


def _anchored(model: str) -> str:
    """A local model's whole path, so that the index works from any folder."""
    return str(Path(model).resolve()) if Path(model).is_dir() else model
