import pytest

from ende.data.labels import describe
from ende.errors import EndeError

TYPES = ["DNA", "cell_line"]


@pytest.mark.parametrize(
    "content",
    [
        "DNA: a gene, or a site\ncell_line: cultured cells\n",
        "\ufeffMy types\r\n\r\n- dna : a gene, or a site\r\n- CELL_LINE = cultured cells",
        'type,description\nDNA,"a gene, or a site"\ncell_line,cultured cells\n,\n',
        '"DNA";"a gene, or a site";\n"cell_line";"cultured cells";\n',
        'id,Description,Label,seen\n1,"a gene, or a site",DNA,yes\n2,cultured\u00a0cells,cell_line,no\n',
        "DNA\ta gene, or a site\ncell_line\tcultured cells\n",
        '{"DNA": "a gene, or a site", "cell_line": "cultured cells"}',
    ],
)
def test_descriptions_as_people_write_them(tmp_path, content):
    (path := tmp_path / "labels").write_bytes(content.encode())
    assert describe(TYPES, path) == ({"DNA": "a gene, or a site", "cell_line": "cultured cells"}, [])


def test_a_name_that_matches_no_type_is_reported():
    assert describe(TYPES, {"DNA": "a gene", "RNA": "a transcript"}) == ({"DNA": "a gene"}, ["RNA"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"DNA": ', "broken JSON"),
        (b'["DNA"]', "not descriptions"),
        (b"PER: people", "none of"),
        (b"\xff\xfe", "UTF-8"),
    ],
)
def test_a_useless_file_is_refused(tmp_path, content, cause):
    (path := tmp_path / "labels").write_bytes(content)
    with pytest.raises(EndeError, match=cause):
        describe(TYPES, path)
