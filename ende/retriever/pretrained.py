"""The sentence views that come with ende, for pools too small to train their own. `pretraining/views.py` makes them."""

from pathlib import Path

from ende.settings import ENGLISH_MODELS, BuildSettings

FOLDER = Path(__file__).with_name("views")


def pretrained_view(view: str, settings: BuildSettings) -> bytes | None:
    """Its graph, if it reads what these settings give."""
    suits = {
        "semantic": settings.sentence_model == ENGLISH_MODELS[0],
        "pos": settings.syntax == "builtin",
        "tree": settings.syntax == "builtin",
    }
    return (FOLDER / f"{view}.onnx").read_bytes() if suits.get(view) else None
