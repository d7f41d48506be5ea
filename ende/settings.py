"""What users decide: when an index is built, and when it is used. The command line makes a flag of each field."""

import json
from collections.abc import Collection, Mapping
from dataclasses import field, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, ValidatorFunctionWrapHandler, model_validator
from pydantic.dataclasses import dataclass

from ende.errors import EndeError

Syntax = Literal["builtin", "stanza", "given", "none"]
BackendName = Literal["t5", "spans", "generate", "openai"]
Role = Literal["write", "judge"]
RetrieverName = Literal["ende", "semantic", "bm25", "random"]

DEFAULT_INDEX = Path("indexes/default")
DEFAULT_DISTILLED_SENTENCES = 5000
ENGLISH_MODELS = "sentence-transformers/all-MiniLM-L6-v2", "google/flan-t5-base"
MULTILINGUAL_MODELS = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "FacebookAI/xlm-roberta-base"

_STUDENT_LAYERS = 3  # on the development sets, more layers were slower and no better
_SECONDS_A_DAY = 86_400
_MOST_CONNECTIONS = 1000  # the client's own limit
_OWN_REQUEST_FIELDS = {
    "model": "Use --model.",
    "messages": "Use --prompts.",
    "max_tokens": "Use --max-tokens.",
    "max_completion_tokens": "Use --max-tokens.",
    "stream": "Replies are read whole.",
}
_STRICT = ConfigDict(extra="forbid")


def flag(name: str) -> str:
    """A setting's name on the command line."""
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"


def _setting(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


class _Validated:
    @model_validator(mode="wrap")
    @classmethod
    def _explain(cls, values: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            name = flag(str(fault["loc"][0])) if fault["loc"] else "The settings"
            raise EndeError(f"{name}: {fault['msg']}, not {fault['input']!r}.") from None


@dataclass(frozen=True, config=_STRICT)
class BuildSettings(_Validated):
    seed: Annotated[int, Field(ge=0)] = _setting(0, "One seed gives one index.")
    lang: str = _setting("en", "The pool's language; the default models follow from it.")
    syntax: Syntax | None = _setting(None, "Source of tags and trees. Default: builtin for English, else none.")
    sentence_model: str | None = _setting(None, "A sentence-transformers model.")
    word_model: str | None = _setting(None, "A Hugging Face encoder, for word states.")
    word_layers: Annotated[int | None, Field(ge=1)] = _setting(
        None, "Run only this many of the word model's layers, and no general model. Default: all."
    )
    general_model: str | None = _setting(
        None, "builtin, none, or a file of pre-trained weights. Default: builtin with English's default word model."
    )

    @property
    def is_english(self) -> bool:
        language = self.lang.lower().replace("_", "-").partition("-")[0]
        return language in ("en", "eng", "english")

    def resolved(self) -> BuildSettings:
        """With the defaults that follow from the language filled in."""
        if self.syntax == "builtin" and not self.is_english:
            raise EndeError("The built-in parser knows only English. Use --syntax stanza, given or none.")
        sentence_model, word_model = ENGLISH_MODELS if self.is_english else MULTILINGUAL_MODELS
        has_general = self.is_english and self.word_model in (None, word_model) and not self.word_layers
        general_model = self.general_model or ("builtin" if has_general else "none")
        if self.word_layers and general_model != "none":
            raise EndeError("A general model needs all of the word model's layers. Drop --word-layers.")
        return replace(
            self,
            general_model=general_model if general_model in ("builtin", "none") else str(Path(general_model).resolve()),
            syntax=self.syntax or ("builtin" if self.is_english else "none"),
            sentence_model=_with_whole_path(self.sentence_model or sentence_model),
            word_model=_with_whole_path(self.word_model or word_model),
        )

    def for_student(self, **changes: Any) -> BuildSettings:
        """The lower layers of the language's small sentence model are its only model."""
        small = (ENGLISH_MODELS if self.is_english else MULTILINGUAL_MODELS)[0]
        student = replace(self, syntax="none", word_model=small, word_layers=_STUDENT_LAYERS, general_model="none")
        check_names(changes, names_of(BuildSettings))
        return replace(student, **changes).resolved()

    def check_unchanged(self, given: Mapping[str, Any]) -> None:
        """These are an index's settings. Those `given` for adding to it may repeat them, but not change them."""
        for name, value in given.items():
            stored = getattr(self, name)
            if value not in (None, stored) and _with_whole_path(str(value)) != stored:
                raise EndeError(
                    f"The index was built with {flag(name)} {stored}, which --add keeps. "
                    "To change it, build a new index from the whole pool."
                )


def _as_json_object(options: Any) -> str | None:
    """Request options come as a dict or as JSON. One spelling is kept, so that equal options are equal settings."""
    if options is None:
        return None
    try:
        parsed = json.loads(options) if isinstance(options, str) else options
        text = json.dumps(parsed, sort_keys=True, allow_nan=False)
    except ValueError, TypeError, RecursionError:
        parsed = None
    if not isinstance(parsed, dict):
        raise EndeError("""--request-options must be a JSON object, such as '{"seed": 1}'.""")
    for name, remedy in _OWN_REQUEST_FIELDS.items():
        if name in parsed:
            raise EndeError(f"--request-options cannot set {name!r}. {remedy}")
    return text if parsed else None


@dataclass(frozen=True, config=_STRICT)
class EndpointSettings(_Validated):
    """OpenAI-compatible endpoint"""

    base_url: str | None = _setting(None, "Default: OPENAI_BASE_URL, or else OpenAI.")
    api_key_env: str | None = _setting(None, "The name of the variable that holds this endpoint's key.")
    concurrency: Annotated[int, Field(ge=1, le=_MOST_CONNECTIONS)] = _setting(8, "Requests in flight.")
    timeout: Annotated[float, Field(gt=0, le=_SECONDS_A_DAY)] = _setting(120, "Seconds to wait for one reply.")
    cache: bool = _setting(True, "Keep replies, and never pay twice.")
    reasoning_effort: str | None = _setting(None, "How long a model thinks: none, low, medium, high, or its own word.")
    request_options: Annotated[str | None, BeforeValidator(_as_json_object)] = _setting(
        None, "A JSON object of further fields for each request. A null leaves out one of ende's."
    )

    def given_options(self) -> dict[str, Any]:
        """What the user adds to each request."""
        options: dict[str, Any] = json.loads(self.request_options or "{}")
        if self.reasoning_effort:
            options["reasoning_effort"] = self.reasoning_effort
        return options


@dataclass(frozen=True, config=_STRICT)
class RunSettings(_Validated):
    backend: BackendName = _setting("t5", "All but openai run without an endpoint.")
    model: str | None = _setting(None, "A Hugging Face model or folder, or the model's name at the endpoint.")
    role: Role = _setting("write", "For openai: the model writes out the entities, or judges the span model's.")
    k: Annotated[int | None, Field(ge=0)] = _setting(None, "The most demonstrations in a prompt.")
    threshold: Annotated[float | None, Field(ge=0, le=1)] = _setting(
        None, "The least score of an entity, where there are scores. Default: the index's own."
    )
    retriever: RetrieverName = _setting("ende", "How demonstrations are chosen.")
    marks: bool = _setting(False, "For openai: show the tags and phrases at the edges of the demonstrations' entities.")
    device: str = _setting("auto", "auto, cpu, cuda or cuda:N.")
    context_window: Annotated[int | None, Field(ge=1)] = _setting(
        None, "The model's window in tokens. Default: its own, or 4096 for openai."
    )
    max_tokens: Annotated[int | None, Field(ge=1)] = _setting(
        None, "The longest reply, for generate and openai. Reasoning counts too."
    )
    prompts: Path | None = _setting(None, "A folder of templates that replace ende's own.")
    endpoint: EndpointSettings = field(default_factory=EndpointSettings)

    def __post_init__(self) -> None:
        if self.role == "judge" and self.backend in ("spans", "generate"):
            raise EndeError(f"--backend {self.backend} has no judge. For --role judge, use --backend openai.")

    @classmethod
    def of(cls, **keywords: Any) -> RunSettings:
        """From keywords as users give them, with the endpoint's among the others."""
        return cls().changed(**keywords)

    def changed(self, **keywords: Any) -> RunSettings:
        check_names(keywords, self.keywords())
        values = {name: _as_setting(value) for name, value in (self.keywords() | keywords).items()}
        endpoint = EndpointSettings(**{name: values.pop(name) for name in names_of(EndpointSettings)})
        return RunSettings(**values, endpoint=endpoint)

    def keywords(self) -> dict[str, Any]:
        """The inverse of `of`."""
        own = {name: value for name, value in vars(self).items() if name != "endpoint"}
        return own | vars(self.endpoint)


def names_of(settings: Any) -> list[str]:
    return [setting.name for setting in fields(settings)]


def split_keywords(keywords: Mapping[str, Any], others: Collection[str]) -> tuple[dict[str, Any], RunSettings]:
    """The build settings that were given, and the run settings. `others` are the caller's own keywords."""
    build_names = names_of(BuildSettings)
    check_names(keywords, [*build_names, *RunSettings().keywords(), *others])
    build = {name: _as_setting(value) for name, value in keywords.items() if name in build_names}
    run = {name: value for name, value in keywords.items() if name not in build_names}
    return build, RunSettings.of(**run)


def check_names(given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name in known:
            continue
        if name in names_of(BuildSettings):
            raise EndeError(f"{name!r} is set when an index is built. Give it to Extractor.build.")
        [nearest] = get_close_matches(name, known, n=1, cutoff=0)
        raise EndeError(f"There is no setting {name!r}. The nearest is {nearest!r}.")


def _as_setting(value: Any) -> Any:
    """A model's folder may be given as a path."""
    return str(value) if isinstance(value, Path) else value


def _with_whole_path(model: str) -> str:
    """A local model's whole path, so that the index works from any folder."""
    return str(Path(model).resolve()) if Path(model).exists() else model
