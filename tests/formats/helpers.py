import json

from ende.data.formats import read_documents


def put(path, content):
    """Write text as it is, or records as JSON Lines."""
    if not isinstance(content, str):
        content = "".join(json.dumps(record) + "\n" for record in content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8", newline="")
    return path


def mentions(documents):
    return [[(d.text[e.start : e.end], e.type) for e in d.entities] for d in documents]


def read(path, content, **options):
    return list(read_documents(put(path, content), **options))


def entity(start, end, type="X", **rest):
    return {"start": start, "end": end, "type": type, **rest}
