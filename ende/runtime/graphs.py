"""Running an exported module on arrays, without torch."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime

Graph = Callable[..., list[np.ndarray]]

onnxruntime.disable_telemetry_events()


def open_graph(source: Path | bytes) -> Graph:
    """Inputs are passed in the order of the module's `forward`."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # Several graphs take turns, and the spinning threads of an idle one would starve the others.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    # The exporter drops inputs that a module does not read, so each is named for its position.
    names = {node.name: int(node.name.removeprefix("input_")) for node in session.get_inputs()}
    return lambda *arrays: session.run(None, {name: arrays[position] for name, position in names.items()})
