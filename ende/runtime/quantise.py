"""int8 matrix products with one scale a token.

ONNX Runtime's own quantiser takes one scale for a whole batch. That makes a sentence's result depend on its
neighbours, and T5's outliers then leave a cosine of 0.8 to the fp32 states. A scale for each token gives 0.999.
"""

import numpy as np
import onnx
from onnx.helper import make_node, make_opsetid
from onnx.numpy_helper import from_array, to_array

_CONSTANTS = {
    "int8_step": np.array(1 / 127, np.float32),
    "int8_zero": np.array(128, np.uint8),
    "int8_floor": np.array(1e-12, np.float32),
    "int8_axis": np.array([-1], np.int64),
}


def quantise(model: onnx.ModelProto) -> onnx.ModelProto:
    graph = model.graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    added = dict(_CONSTANTS)
    scaled: set[str] = set()
    nodes = []
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in stored:
            nodes.append(node)
            continue
        (x, weight), y = node.input, node.output[0]
        matrix = to_array(stored[weight])
        step = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / 127
        added[f"{weight}.int8"], added[f"{weight}.step"] = np.round(matrix / step).astype(np.int8), step
        if x not in scaled:
            scaled.add(x)
            nodes += _scale_rows(x)
        inputs = [f"{x}.int8", f"{weight}.int8", "int8_step", f"{weight}.step", "int8_zero"]
        nodes.append(make_node("MatMulIntegerToFloat", inputs, [f"{y}.unit"], domain="com.microsoft"))
        nodes.append(make_node("Mul", [f"{y}.unit", f"{x}.scale"], [y]))
    used = {name for node in nodes for name in node.input}
    tensors = [*stored.values(), *(from_array(array, name) for name, array in added.items())]
    rewritten = onnx.helper.make_graph(
        nodes, graph.name, graph.input, graph.output, [t for t in tensors if t.name in used]
    )
    opsets = [*model.opset_import, make_opsetid("com.microsoft", 1)]
    return onnx.helper.make_model(rewritten, opset_imports=opsets, ir_version=model.ir_version)


def _scale_rows(x: str) -> list[onnx.NodeProto]:
    return [
        make_node("Abs", [x], [f"{x}.size"]),
        make_node("ReduceMax", [f"{x}.size", "int8_axis"], [f"{x}.peak"]),
        make_node("Max", [f"{x}.peak", "int8_floor"], [f"{x}.scale"]),
        make_node("Div", [x, f"{x}.scale"], [f"{x}.scaled"]),
        make_node("QuantizeLinear", [f"{x}.scaled", "int8_step", "int8_zero"], [f"{x}.int8"]),
    ]
