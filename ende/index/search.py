"""One view's vectors in FAISS."""

import faiss
import numpy as np


class Search:
    def __init__(self, stored: bytes, device: str = "cpu") -> None:
        self._index = faiss.deserialize_index(np.frombuffer(stored, np.uint8))
        self.width: int = self._index.d
        on_gpu = device != "cpu" and faiss.get_num_gpus() > 0
        self._searcher = faiss.index_cpu_to_all_gpus(self._index) if on_gpu else self._index

    @staticmethod
    def serialise(vectors: np.ndarray) -> bytes:
        index = faiss.IndexFlatIP(vectors.shape[1])
        index.add(vectors)
        return faiss.serialize_index(index).tobytes()

    def nearest(self, queries: np.ndarray, k: int) -> np.ndarray:
        """[queries, k] positions, or fewer columns if there are fewer vectors: FAISS would pad them with -1."""
        if not len(queries):  # FAISS would divide by zero and end the process
            return np.zeros((0, 0), np.int64)
        return self._searcher.search(queries, min(k, self._index.ntotal))[1]

    def vectors(self, positions: np.ndarray) -> np.ndarray:
        return self._index.reconstruct_batch(positions)
