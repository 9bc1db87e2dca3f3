"""Join the encoders' ONNX graphs and the head into one model."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, compose, helper, numpy_helper

from goldcross.base.errors import StudyError
from goldcross.core.head.model import Head

_OPSET, _IR_VERSION = 18, 10  # For a model that has no network to take them from.


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: object, name: str = "", **attributes: object) -> str:
        """Add a node, and return its output's name. An input is a name, or else a constant."""
        names = [own if isinstance(own, str) else self._constant(own) for own in inputs]
        name = name or f"head/{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))  # type: ignore[arg-type]
        return name

    def _constant(self, values: object) -> str:
        array = np.asarray(values)
        array = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        self.constants.append(numpy_helper.from_array(array, f"head/c{len(self.constants)}"))
        return str(self.constants[-1].name)


def write_model(head: Head, encoders: list[Path | int], output: Path) -> int | None:
    """Write the model, and return the side of its input `pixels`, or None if it has none.

    An encoder is its ONNX file, or the width of embeddings that are computed elsewhere. Those are
    given side by side as the input `embeddings`. The outputs are `probabilities` and `novelty`.
    """
    networks = {
        number: compose.add_prefix(onnx.load(own), f"encoder{number}/", inplace=True)
        for number, own in enumerate(encoders)
        if isinstance(own, Path)
    }
    sides = {
        n: own.graph.input[0].type.tensor_type.shape.dim[-1].dim_value
        for n, own in networks.items()
    }
    side, graph, vectors, given = max(sides.values(), default=None), _Graph(), [], 0
    for number, encoder in enumerate(encoders):
        if isinstance(encoder, int):
            vectors.append(graph.add("Slice", "embeddings", [given], [given + encoder], [1]))
            given += encoder
        else:
            vectors.append(_add_network(graph, networks[number].graph, sides[number], side))
    _add_head(graph, head, vectors)

    shapes = {"pixels": side and [3, side, side], "embeddings": given and [given]}
    inputs = [_tensor(name, shape) for name, shape in shapes.items() if shape]
    outputs = [_tensor("probabilities", [len(head.biases)]), _tensor("novelty", [])]
    opsets = {own.domain: own for model in networks.values() for own in model.opset_import}
    model = helper.make_model(
        helper.make_graph(graph.nodes, "goldcross", inputs, outputs, graph.constants),
        opset_imports=list(opsets.values()) or [helper.make_opsetid("", _OPSET)],
        ir_version=max((own.ir_version for own in networks.values()), default=_IR_VERSION),
        functions=[own for model in networks.values() for own in model.functions],
    )
    if sum(own.stat().st_size for own in encoders if isinstance(own, Path)) > 2e9:
        raise StudyError(
            "The encoders together exceed the 2 GB that one ONNX file can hold. List fewer or "
            "smaller `encoders`, or export a small network with `--student`."
        )
    onnx.save(model, output)
    return side


def _add_network(graph: _Graph, network: onnx.GraphProto, own_side: int, side: int | None) -> str:
    name = network.input[0].name
    if own_side == side:
        graph.add("Identity", "pixels", name=name)
    else:  # These options give Pillow's bicubic filter, with which the pool was resized.
        options = {"mode": "cubic", "cubic_coeff_a": -0.5, "antialias": 1, "exclude_outside": 1}
        resized = graph.add("Resize", "pixels", "", "", [own_side] * 2, axes=[2, 3], **options)  # type: ignore[arg-type]
        graph.add("Clip", resized, 0.0, 1.0, name=name)
    graph.nodes += network.node
    graph.constants += network.initializer
    return str(network.output[0].name)


def _add_head(graph: _Graph, head: Head, vectors: list[str]) -> None:
    """The same arithmetic as `Head.probabilities` and `Normaliser.novelty`."""
    normaliser, add = head.normaliser, graph.add
    centred = add("Sub", add("Concat", *vectors, axis=1), normaliser.mean)
    standard = add("Div", centred, normaliser.spread)
    add("ReduceMean", add("Mul", standard, standard), [1], keepdims=0, name="novelty")
    ends = np.cumsum(normaliser.widths)
    blocks = [
        add("LpNormalization", add("Slice", standard, [start], [end], [1]), axis=1, p=2)
        for start, end in zip(ends - normaliser.widths, ends, strict=True)
    ]
    anchors = head.anchors * np.sqrt(normaliser.shares).repeat(normaliser.widths)
    cosines = add("MatMul", add("Concat", *blocks, axis=1), anchors.T)
    kernel = add("Exp", add("Sub", cosines, 1.0))
    logits = add("Add", add("MatMul", kernel, head.weights), head.biases)
    add("Softmax" if head.exclusive else "Sigmoid", logits, name="probabilities")


def _tensor(name: str, shape: list[int]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape])
