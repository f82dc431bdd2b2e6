"""Writes a transformer as an ONNX graph with whole-number weights."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from artiste_sw.matchers.arrays import Array

Operand = str | Array
"""The name of a value in the graph, or a constant."""
Layer = tuple[Array, Array]
"""Weight and bias."""

_RUNTIME = "com.microsoft"
_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "FastGelu", "MultiHeadAttention"}
_LARGEST_WEIGHT = 64
"""A processor without VNNI adds two products of 255 and a weight in 16 bits. These fit."""


class Graph:
    INPUT = "input"

    def __init__(self, shape: list[int], *, exact: bool = False) -> None:
        """`exact` keeps the weights in float32, to check the others against."""
        self.shape, self.exact = shape, exact
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def apply(self, operator: str, *operands: Operand, **attributes: float | list[int]) -> str:
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        output = f"value{len(self.nodes)}"
        domain = _RUNTIME if operator in _RUNTIME_OPERATORS else None
        self.nodes.append(
            helper.make_node(operator, inputs, [output], None, None, domain, None, **attributes)
        )
        return output

    def normalised(self, tokens: str, layer: Layer) -> str:
        return self.apply("LayerNormalization", tokens, *layer, epsilon=1e-6)

    def linear(self, tokens: str, layer: Layer) -> str:
        return self.apply("Add", self.apply("MatMul", tokens, layer[0].T), layer[1])

    def quantised(self, tokens: str, *layers: Layer) -> list[str]:
        """Linear layers over the same tokens, in 8-bit arithmetic.

        A few tokens are far larger than the rest, and one scale for all would round the rest away.
        So each is brought to the same size first.
        """
        if self.exact:
            return [self.linear(tokens, layer) for layer in layers]
        sizes = self.apply("ReduceMax", self.apply("Abs", tokens), np.array([-1]))
        sizes = self.apply("Add", sizes, np.array([0.1], np.float32))
        levelled, outputs = self.apply("Div", tokens, sizes), []
        for weight, bias in layers:
            steps = np.maximum(np.abs(weight).max(1), 1e-12) / _LARGEST_WEIGHT
            whole = np.rint(weight.T / steps).astype(np.int8)
            product = self.apply("DynamicQuantizeMatMul", levelled, whole, steps)
            outputs.append(self.apply("Add", self.apply("Mul", product, sizes), bias))
        return outputs

    def save(self, path: Path, **outputs: str) -> None:
        """The weights go in a file of their own, which ONNX Runtime maps instead of reading."""
        names = [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        graph = helper.make_graph(
            [*self.nodes, *names],
            path.stem,
            [helper.make_tensor_value_info(self.INPUT, TensorProto.FLOAT, self.shape)],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        onnx.save(model, path, save_as_external_data=True, location=f"{path.stem}.weights")

    def _constant(self, array: Array) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name
