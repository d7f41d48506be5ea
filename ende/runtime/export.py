"""From a torch module, which is each model's only definition, to a graph."""

import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from ende.runtime.devices import fast_dtype
from ende.runtime.graphs import Graph
from ende.runtime.quantise import quantise


def export(module: nn.Module, example: Sequence[Tensor], int8: bool = False) -> bytes:
    """Every axis of every input may vary."""
    axes = {f"input_{i}": {axis: f"axis_{i}_{axis}" for axis in range(x.dim())} for i, x in enumerate(example)}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer's doubts are settled by the parity tests
        path = str(Path(folder, "graph.onnx"))
        # Tracing takes a tenth of the time of torch.export, and a build waits for it. It is deprecated, so
        # pyproject.toml bounds torch.
        torch.onnx.export(
            module.eval(),
            tuple(example),
            path,
            input_names=list(axes),
            dynamic_axes=axes,
            opset_version=18,
            dynamo=False,
        )
        model = onnx.load(path)
    for node in model.graph.node:
        node.doc_string = ""  # stack traces, with the paths of the machine that built it
    return (quantise(model) if int8 else model).SerializeToString()


def as_graph(module: nn.Module, device: str, reduced_precision: bool = False) -> Graph:
    """The module itself behind the interface of an exported graph, for CUDA."""
    dtype = fast_dtype(device) if reduced_precision else torch.float32
    module = module.to(device, dtype).eval()

    def to_tensor(array: np.ndarray) -> Tensor:
        tensor = torch.tensor(array, device=device)
        return tensor.to(dtype) if tensor.is_floating_point() else tensor

    @torch.inference_mode()
    def run(*arrays: np.ndarray) -> list[np.ndarray]:
        outputs = module(*map(to_tensor, arrays))
        return [output.float().cpu().numpy() for output in (outputs if isinstance(outputs, tuple) else [outputs])]

    return run
