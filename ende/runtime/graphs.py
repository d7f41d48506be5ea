"""Running an exported module on arrays, without torch."""

import platform
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
from onnxruntime import GraphOptimizationLevel, InferenceSession, SessionOptions
from onnxruntime.capi.onnxruntime_pybind11_state import Fail

from ende.errors import EndeError

Graph = Callable[..., list[np.ndarray]]

RUNTIME = f"{onnxruntime.__version__} {platform.machine()}"  # a stored graph suits only the one that stored it

onnxruntime.disable_telemetry_events()  # for a program that imported it before ende


def store_graph(exported: bytes, path: Path) -> None:
    """Optimised once, with its weights in a file beside it that is mapped, not parsed. It then opens 4 times faster."""
    options = _options(GraphOptimizationLevel.ORT_ENABLE_EXTENDED)  # the last level that suits any CPU of a kind
    options.optimized_model_filepath = str(path)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", f"{path.stem}.weights")
    options.add_session_config_entry("optimization.enable_gelu_approximation", "1")  # well within int8's rounding
    try:
        InferenceSession(exported, options, providers=["CPUExecutionProvider"])
    except Fail as error:
        cause = str(error).strip().rpartition("\n")[2][-200:]
        raise EndeError(f"{path.parent}: cannot store a model. Is the disk full? ONNX Runtime says: {cause}") from None


def open_graph(source: Path | bytes, threads: int = 1) -> Graph:
    """From `store_graph`'s path, or as exported. Inputs are passed in the order of the module's `forward`."""
    stored = isinstance(source, Path)
    options = _options(GraphOptimizationLevel.ORT_DISABLE_ALL if stored else GraphOptimizationLevel.ORT_ENABLE_ALL)
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or its threads stay busy between runs
    session = InferenceSession(source, options, providers=["CPUExecutionProvider"])
    # The exporter drops inputs that a module does not read, so each is named for its position.
    names = {node.name: int(node.name.removeprefix("input_")) for node in session.get_inputs()}
    return lambda *arrays: session.run(None, {name: arrays[position] for name, position in names.items()})


def _options(level: GraphOptimizationLevel) -> SessionOptions:
    options = SessionOptions()
    options.log_severity_level = 3
    options.graph_optimization_level = level
    options.intra_op_num_threads = 1  # callers run several batches at once: see `cores`
    return options
