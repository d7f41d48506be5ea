"""`ende serve` under 16 clients, beside the batch path that `ende extract` takes: throughput, and equal answers.

    python eval/serving.py FILE --index DIR [--backend NAME] [--limit N] [--rounds N]

Each client sends one record at a time. Models are warm on both sides, and the rounds alternate.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from itertools import islice
from statistics import median

from ende.data.formats import from_record, read_documents, to_record
from ende.extractor import Extractor

CLIENTS = 16


@contextmanager
def server(index: str, backend: str) -> Iterator[str]:
    command = [sys.executable, "-m", "ende", "serve", "--index", index, "--backend", backend, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | {"ENDE_TOKEN": ""}) as process:
        try:
            for line in process.stderr or ():
                if found := re.match(r"Serving on http://(\S+)", line):
                    yield found[1]
                    return
                print(line, end="", file=sys.stderr)
            sys.exit("The server did not start.")
        finally:
            process.terminate()


def served(address: str, records: list[dict]) -> list[dict]:
    client = threading.local()

    def connect() -> None:
        client.connection = HTTPConnection(address)

    def ask(record: dict) -> dict:
        client.connection.request("POST", "/extract", json.dumps(record).encode())
        return json.load(client.connection.getresponse())

    with ThreadPoolExecutor(CLIENTS, initializer=connect) as clients:
        return list(clients.map(ask, records))


def entities(record: dict) -> dict[tuple[int, int, str], float]:
    return {(each["start"], each["end"], each["type"]): each.get("score", 0) for each in record["entities"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--index", required=True)
    parser.add_argument("--backend", default="t5", choices=["t5", "spans", "generate"])
    parser.add_argument("--limit", type=int, default=320)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    records = [to_record(document) for document in islice(read_documents(args.file), args.limit)]
    extractor = Extractor.load(args.index, backend=args.backend)
    with server(args.index, args.backend) as address:
        paths = {
            "batch": lambda some: list(map(to_record, extractor.extract_all(map(from_record, some)))),
            "server": lambda some: served(address, some),
        }
        rates: dict[str, list[float]] = {name: [] for name in paths}
        answers = {name: run(records[:CLIENTS]) for name, run in paths.items()}
        for _ in range(args.rounds):
            for name, run in paths.items():
                start = time.perf_counter()
                answers[name] = run(records)
                rates[name].append(round(len(records) / (time.perf_counter() - start), 2))

    pairs = [(entities(a), entities(b)) for a, b in zip(answers["batch"], answers["server"], strict=True)]
    result = {
        "backend": args.backend,
        "records": len(records),
        "records_per_second": rates,
        "server_to_batch": round(median(rates["server"]) / median(rates["batch"]), 3),
        "records_with_other_entities": sum(a.keys() != b.keys() for a, b in pairs),
        "largest_score_difference": max((abs(a[k] - b[k]) for a, b in pairs for k in a.keys() & b.keys()), default=0),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
