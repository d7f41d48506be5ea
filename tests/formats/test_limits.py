import json
import zlib

import pytest

from ende.data.formats import docbin, limits, read_documents, source, write_documents
from ende.errors import EndeError
from tests.formats.helpers import entity, mentions, put, read

OVER = {
    "line.jsonl": (lambda: '{"text": "' + "a" * limits.MAX_RECORD + '"}', "32,000,000 characters"),
    "unclosed.csv": (lambda: 'text\n"' + ("a" * 999 + "\n") * 33_000, "2: .*32,000,000 characters"),
    "block.conll": (lambda: "a\tO\n" * (limits.MAX_RECORD_LINES + 1), "1,000,000 lines"),
    "text.jsonl": (lambda: [{"text": "a" * (limits.MAX_TEXT + 1)}], "5,000,000 characters"),
    "text.txt": (lambda: "word " * (limits.MAX_TEXT // 5 + 1), "5,000,000 characters"),
    "arrays.json": (lambda: "[" * 100_000, "100 levels"),
    "deep.jsonl": (lambda: '{"text": "a", "x": ' + "[" * 100 + "]" * 100 + "}", "100 levels"),
    "deeper.jsonl": (lambda: '{"x": ' * 100_000, "100 levels"),
    "number.jsonl": (lambda: '{"text": "a", "x": ' + "1" * 100_000 + "}", "thousands of digits"),
    "nested.jsonl": (lambda: [{"text": "a" * 99, "entities": [entity(0, i + 1) for i in range(65)]}], "limit is 64"),
    "wide.conll": (lambda: "a" + "\tO" * 200, "100 columns"),
    "type.jsonl": (lambda: [{"text": "a", "entities": [entity(0, 1, "x" * 201)]}], "1 to 200"),
}


@pytest.mark.parametrize("name", OVER)
def test_input_past_a_limit_is_refused_briefly(tmp_path, name):
    content, message = OVER[name]
    with pytest.raises(EndeError, match=f"{name}.*{message}") as refusal:
        read(tmp_path / name, content())
    assert len(str(refusal.value)) < 400


def test_a_docbin_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(docbin, "MAX_DOCBIN", 100_000)
    (tmp_path / "a.spacy").write_bytes(zlib.compress(bytes(200_000)))
    with pytest.raises(EndeError, match="over the limit"):
        list(read_documents(tmp_path / "a.spacy"))


def test_input_at_the_limits_is_read(tmp_path):
    deep = json.loads("[" * 99 + "]" * 99)
    [document] = read(
        tmp_path / "a.jsonl",
        [{"text": "a" * 99, "x": deep, "entities": [*map(entity, [0] * 64, range(1, 65), strict=True)]}],
    )
    assert len(document.entities) == 64


@pytest.mark.parametrize("piece", [1, 2, 3, 7, 50])
def test_json_reads_alike_wherever_it_is_cut_into_pieces(tmp_path, monkeypatch, piece):
    records = [{"text": f'😀 "{i}" \\ {"é" * i}', "values": [True, None, -1.5e-7, 10**i]} for i in range(20)]
    monkeypatch.setattr(source, "PIECE", piece)
    documents = read(tmp_path / "a.json", json.dumps(records))
    assert [{"text": document.text, **document.fields} for document in documents] == records


@pytest.mark.parametrize("format", ["jsonl", "brat", "csv", "conll"])
def test_a_megabyte_without_punctuation_goes_through_whole(tmp_path, format):
    word = "w" * 49
    record = {"text": f"{word} " * 20_000, "entities": [entity(i, i + 49) for i in range(0, 1_000_000, 500)]}
    write_documents(read_documents(put(tmp_path / "a.jsonl", [record])), tmp_path / "out", format)
    back = list(read_documents(tmp_path / "out", format))
    assert [mention for found in mentions(back) for mention in found] == [(word, "X")] * 2000
    assert sum(len(document.text.split()) for document in back) == 20_000
    assert (tmp_path / "out").stat().st_size < 3_000_000
