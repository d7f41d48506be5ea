"""Text to label: plain files, folders, tables and pipes."""

import io
import sys

import pytest

from ende.data.formats import read_documents
from ende.errors import EndeError
from tests.formats.helpers import put, read


@pytest.mark.parametrize(
    "text",
    [
        "Blood type O",
        "Send an e-mail\nor an E-mail\nor a T-shirt\n",
        "[1] A footnote.\n{braces} too\n",
        "They counted\n10,000 people\n",
        "Some words, text, and more.\r\nA second line.\r\n",
        "# A title\n\nName\tAge\nAda\t36\n",
        "",
    ],
)
def test_prose_is_one_document_with_its_exact_text(tmp_path, text):
    [document] = read(tmp_path / "a.txt", text)
    assert (document.text, document.fields, document.annotated) == (text, {"id": "a.txt"}, False)


def test_lines_as_documents(tmp_path):
    documents = read(tmp_path / "a.txt", "one\r\n\r\ntwo", format="lines")
    assert [(one.fields["id"], one.text) for one in documents] == [("a.txt:1", "one"), ("a.txt:3", "two")]


def test_folder(tmp_path, capsys):
    for name in ("b.txt", "a/c.md", ".git/d.txt", "photo.png"):
        put(tmp_path / name, "Words.")
    assert [document.fields["id"] for document in read_documents(tmp_path)] == ["a/c.md", "b.txt"]
    assert "photo.png" in capsys.readouterr().err
    (tmp_path / "empty").mkdir()
    with pytest.raises(EndeError, match="no text or annotation files"):
        read_documents(tmp_path / "empty")


@pytest.mark.parametrize(
    "table",
    [
        'id,text,Year\n1,"Ada, ""the first""\nwrote",1843\n',
        '\ufeffID; Text ;Year;\r\n1;"Ada, ""the first""\nwrote";1843;\r\n;;;\r\n',
        'Letters\n\nid\tsentence\tYear\n\n1\t"Ada, ""the first""\nwrote"\t1843',
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, table):
    [document] = read(tmp_path / "a.csv", table)
    assert (document.text, document.fields) == ('Ada, "the first"\nwrote', {"id": "1", "Year": "1843"})
    assert not document.annotated


def test_text_column_by_name(tmp_path):
    assert read(tmp_path / "a.csv", "id,Abstract\n1,Words.\n", text_column="abstract")[0].text == "Words."


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,abstract\n1,a\n", "no column is named 'text'.*id,abstract"),
        ("id,text\n1,a\n2,b, and c\n", "a.csv:3: this row has 3 cells"),
        ('id,text\n1,"a\n2,b\n', "a.csv:2: broken CSV"),
        ("text,Text\na,b\n", "two columns have one name"),
    ],
)
def test_broken_tables(tmp_path, table, message):
    with pytest.raises(EndeError, match=message):
        read(tmp_path / "a.csv", table)


@pytest.mark.parametrize(
    "piped", ["Ada wrote", '{"text": "Ada wrote"}\n', "id,text\n1,Ada wrote\n", "Ada\tB-X\nwrote\tO"]
)
def test_standard_input(monkeypatch, piped):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
    assert [document.text for document in read_documents("-")] == ["Ada wrote"]
    assert not sys.stdin.closed


@pytest.mark.parametrize("record", ['{"text": "Ada wrote"}\n', "Ada\tB-X\nwrote\tO\n\n"])
def test_reading_streams(monkeypatch, record):
    pipe = io.BytesIO(record.encode() * 100_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe))
    assert next(read_documents("-")).text == "Ada wrote"
    assert pipe.tell() < 50_000
