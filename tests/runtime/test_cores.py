import os
import subprocess
import sys
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ende.runtime.batching import by_length
from ende.runtime.cores import in_parallel, one_ahead


def test_work_overlaps_and_results_keep_their_order(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    all_running = threading.Barrier(3, timeout=30)

    def square(n):
        all_running.wait()
        return n * n

    assert list(in_parallel(square, range(6))) == [0, 1, 4, 9, 16, 25]


@pytest.mark.parametrize(("threads", "device"), [("1", "cpu"), ("4", "cuda")])
def test_one_core_or_a_gpu_gets_no_threads(monkeypatch, threads, device):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    assert set(in_parallel(lambda _: threading.get_ident(), range(4), device)) == {threading.get_ident()}


def test_an_error_reaches_the_caller_and_leaves_no_thread(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        list(in_parallel(lambda n: 1 / n, [1, 0, 2]))
    assert set(threading.enumerate()) <= before


def test_entities_do_not_depend_on_the_number_of_cores(monkeypatch, extractor, held_out):
    found = []
    for threads in ("1", "5"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        documents = extractor.extract_all(held_out[:24])
        found.append([(entity, entity.score) for document in documents for entity in document.entities])
    assert found[0] == found[1] != []


@settings(derandomize=True)
@given(st.lists(st.integers(1, 600)), st.integers(1, 1000))
def test_batches_hold_each_item_once_and_keep_to_the_budget(lengths, budget):
    batches = by_length(lengths, budget)
    assert sorted(i for batch in batches for i in batch) == list(range(len(lengths)))
    for own in ([lengths[i] for i in batch] for batch in batches):
        assert len(own) == 1 or len(own) * max(own) <= budget
        assert len(own) * max(own) - sum(own) <= budget / 16


@pytest.mark.parametrize(("threads", "count"), [("1", 5), ("2", 0), ("2", 1), ("2", 2), ("2", 5)])
def test_working_ahead_keeps_the_order_and_reads_one_item_early(monkeypatch, threads, count):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    read = []
    items = (read.append(n) or n for n in range(count))
    seen = [(square, len(read)) for square in one_ahead(lambda n: n * n, items)]
    assert seen == [(n * n, min(n + int(threads), count)) for n in range(count)]


def test_single_sentences_give_the_same_entities_once_threads_share_them(monkeypatch, extractor, held_out):
    found = []
    for threads in ("1", "2"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.append([(e, e.score) for document in held_out[:8] for e in extractor.extract(document.text)])
    assert found[0] == found[1] != []


FORKING = """
import os, sys
from ende import Extractor
ner = Extractor.load(sys.argv[1], backend="spans")
found = [ner.extract(f"Marie Curie left at {hour}.") for hour in range(5)]
if not os.fork():
    sys.exit(ner.extract("Marie Curie left at 4.") != found[-1])
sys.exit(os.wait()[1])
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_that_is_forked_while_threads_share_sentences_works_and_exits(sample_index, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    subprocess.run([sys.executable, "-c", FORKING, sample_index], check=True, timeout=120)
