from pathlib import Path

import pytest

from ende import Extractor
from ende.data.formats import read_annotated
from ende.pools import SAMPLE_POOL

SMALL_T5 = "google/flan-t5-small"


@pytest.fixture(scope="session")
def sample_index(tmp_path_factory):
    """Built with the default models and settings."""
    folder = tmp_path_factory.mktemp("sample") / "index"
    Extractor.build(SAMPLE_POOL, folder)
    return folder


@pytest.fixture(scope="session")
def extractor(sample_index):
    return Extractor.load(sample_index)


@pytest.fixture(scope="session")
def held_out():
    return read_annotated(Path(__file__).parent / "data" / "held_out.jsonl")
