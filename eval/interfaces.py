"""Each feature through the command, the Python API and the server, on small and large inputs. It needs an idle machine.

python -m eval.interfaces DATA [--work FOLDER]
"""

import argparse
import base64
import gzip
import html
import random
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from ende import Document, Extractor
from ende.data.formats import read_documents
from eval import file_limits
from eval.experiments import documents
from eval.processes import ende
from eval.serving import served, server
from eval.speed import Inputs
from eval.stored import timings

RESULTS = timings("interfaces")
SENTENCE = "The Bank of Japan invited Marie Curie to the University of Oslo."
TERMS = 50_000


def seconds(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return round(median(times), 3)


def indexes(inputs: Inputs) -> Iterator[tuple[str, Path, str]]:
    """Each feature's name, index and back end."""
    pool = inputs.index("gum")
    yield "t5", pool, "t5"
    yield "spans", pool, "spans"
    yield "a student", inputs.student("gum"), "t5"
    Extractor.build(index=(named := inputs.folder / "names"), labels=["person", "organization", "place", "date"])
    yield "names alone", named, "t5"
    generator = random.Random(0)
    terms = ["".join(generator.choices("abcdefghiklmnoprstu ", k=14)).strip() for _ in range(TERMS)]
    shutil.rmtree(ruled := inputs.folder / "rules", ignore_errors=True)
    shutil.copytree(pool, ruled)
    Extractor.build(index=ruled, add=True, terms={"substance": terms}, patterns={"time": r"\b\d{4}\b"}, never=["it"])
    yield f"spans and {TERMS:,} terms", ruled, "spans"


def compare(texts: dict[str, list[str]], inputs: Inputs, index: Path, backend: str) -> dict[str, dict[str, float]]:
    """The command is a whole process. The others have their models loaded."""
    extractor = Extractor.load(index, backend=backend)
    list(extractor.extract_all([SENTENCE]))
    rows = {}
    with server(str(index), backend) as address:
        for name, own in texts.items():
            file, is_small = inputs.written("texts", list(map(Document, own))), own == [SENTENCE]
            rows[name] = {
                "command": ende("extract", file, "--index", index, "--backend", backend)["seconds"],
                "python": seconds(lambda own=own: list(extractor.extract_all(own)), 9 if is_small else 1),
                "http": seconds(partial(served, address, [{"text": text} for text in own]), 9 if is_small else 1),
            }
    return rows


def files(texts: list[str]) -> dict[str, bytes]:
    """The same text in each of the formats that need a library of their own."""
    escaped = list(map(html.escape, texts))
    lines = b"".join(b"BT /F 9 Tf <%s> Tj ET\n" % text.encode("ascii", "ignore").hex().encode() for text in texts[:40])
    return {
        "a.txt.gz": gzip.compress("\n".join(texts).encode()),
        "a.html": "".join(f"<p>{text}</p>" for text in escaped).encode(),
        "a.docx": file_limits.docx("".join(f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>" for text in escaped)),
        "a.xlsx": file_limits.xlsx("".join(f'<row><c t="inlineStr"><is><t>{t}</t></is></c></row>' for t in escaped)),
        "a.pdf": file_limits.pdf(lines, pages=len(texts) // 40 or 1),
        "a.parquet": file_limits.parquet(texts[0], len(texts)),
        "a.eml": f"Subject: a\nContent-Type: text/plain; charset=utf-8\n\n{' '.join(texts)}".encode(),
    }


def read(name: str, content: bytes, folder: Path) -> dict[str, float]:
    (path := folder / name).write_bytes(content)
    command = ende("convert", path, "-")["seconds"]
    return {"command": command, "python": seconds(lambda: list(read_documents(path)), 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, help="as for eval.speed")
    args = parser.parse_args()
    gum, wnut = ([document.text for document in documents(args.data, corpus, "test")] for corpus in ("gum", "wnut17"))
    texts = {"one sentence": [SENTENCE], "a document": [" ".join(gum[:200])], "200 posts": wnut[:200]}
    data = {"53 kB of base64": [base64.encodebytes(random.Random(0).randbytes(39_000)).decode()]}
    with TemporaryDirectory() as scratch:
        inputs = Inputs(args.data, args.work or Path(scratch))
        for name, index, backend in indexes(inputs):
            RESULTS.add(name, compare(texts | data if name == "t5" else texts, inputs, index, backend))
        for count in (40, 1464):
            suggest = ende("suggest", inputs.raw("gum", count=count), "--index", inputs.index("gum"))
            RESULTS.add("suggest", {f"{count} sentences": {"command": suggest["seconds"]}})
        for own in ([SENTENCE], 10 * gum):
            for name, content in files(own).items():
                RESULTS.add(name, {f"{len(own)} sentences": read(name, content, inputs.folder)})
    print("| Feature | Input | Command | Python | HTTP |\n" + "|---" * 5 + "|")
    for name, rows in RESULTS.read().items():
        for size, row in rows.items():
            print(f"| {name} | {size} | {' | '.join(f'{figure:.3g}' for figure in row.values())} |")


if __name__ == "__main__":
    main()
