"""Quantisation, on small random networks that are built like the published ones."""

import collections
import subprocess

import numpy
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from programs import BUILD, SMALL_MODEL
from tiny_network import METADATA
from voices import VOICES, speech


class Graph:
    def __init__(self):
        self.nodes, self.constants, self.rng = [], [], numpy.random.default_rng(1)

    def constant(self, value):
        value = numpy.asarray(value)
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(
            value.astype("f") if value.dtype.kind == "f" else value, name))
        return name

    def __call__(self, operation, *inputs, **attributes):
        inputs = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operation, inputs, [f"v{len(self.nodes)}"],
                                           **attributes))
        return self.nodes[-1].output[0]

    def conv(self, value, *shape, **attributes):
        weights = self.rng.normal(size=shape) * (2 / numpy.prod(shape[1:])) ** 0.5
        return self("Conv", value, weights, self.rng.normal(size=shape[0]) / 10,
                    pads=[size // 2 for size in shape[2:]] * 2, **attributes)

    def normalise(self, value, channels):
        gain, bias, mean = self.rng.normal(size=(3, channels))
        return self("Relu", self("BatchNormalization", value, gain, bias / 3, mean / 3,
                                 self.rng.uniform(0.5, 2, channels)))

    def residual_head(self):
        """Gives 160 channels, in a shape that ONNX Runtime cannot infer."""
        image = self("Unsqueeze", self("Transpose", "feats", perm=[0, 2, 1]), [1])
        first = self("Relu", self.conv(image, 4, 1, 3, 3))
        inner = self.conv(self("Relu", self.conv(first, 4, 4, 3, 3, strides=[2, 1])), 4, 4, 3, 3)
        block = self("Relu", self("Add", inner, self.conv(first, 4, 4, 1, 1, strides=[2, 1])))
        length = self("Slice", self("Shape", block), [3], [4])
        return self("Reshape", block, self("Concat", [1, 160], length, axis=0))

    def masked(self, value, padded):
        """CAM++'s context-aware mask, on 16 channels."""
        pooled = self("Pad", value, [0] * 6) if padded else value
        means = self("AveragePool", pooled, ceil_mode=1, kernel_shape=[100], strides=[100])
        spread = self("Expand", self("Unsqueeze", means, [3]), [1, 1, 1, 100])
        repeated = self("Slice", self("Reshape", spread, [1, 16, -1]), [0],
                        self("Slice", self("Shape", value), [2], [3]), [2])
        context = self("Add", self("ReduceMean", value, axes=[-1]), repeated)
        mask = self.conv(self("Relu", self.conv(context, 8, 16, 1)), 16, 8, 1)
        return self("Mul", self.conv(value, 16, 16, 3), self("Sigmoid", mask))

    def save(self, path, frames, channels, last="Identity"):
        means = self("ReduceMean", frames, axes=[2])
        output = self(last, self("Squeeze", self.conv(means, 32, channels, 1), [2]))
        graph = helper.make_graph(
            self.nodes, "test",
            [helper.make_tensor_value_info("feats", TensorProto.FLOAT, ["B", "T", 80])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["B", 32])], self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
        helper.set_model_props(model, METADATA)
        onnx.save(model, str(path))


def resnet(graph):
    return graph.residual_head(), 160


def dense(graph, padded=False):
    frames = graph("Relu", graph.conv(graph.residual_head(), 16, 160, 5, strides=[2]))
    for channels in (16, 32, 48):
        hidden = graph("Relu", graph.conv(graph.normalise(frames, channels), 16, channels, 1))
        frames = graph("Concat", frames, graph.masked(hidden, padded), axis=1)
    return graph.normalise(frames, 64), 64


def dense_with_unknown_operations(graph):
    frames, channels = dense(graph, padded=True)
    joined = graph("Concat", frames, graph.conv(graph("Tanh", frames), 8, channels, 1), axis=1)
    return graph.conv(joined, 8, channels + 8, 1), 8


def embed(network, start, *output):
    audio = b"".join(speech(voice, start + 3 * clip, 3) for voice in VOICES for clip in range(4))
    printed = subprocess.check_output([BUILD / "tests/bench/embed", network, SMALL_MODEL, *output],
                                      input=audio)
    return numpy.loadtxt(printed.splitlines())


@pytest.mark.parametrize("build, in_floats", [
    (resnet, {"Conv": 1, "Add": 0, "Relu": 0}),
    (dense, dict.fromkeys(["Conv", "BatchNormalization", "Add", "Mul", "Expand", "Sigmoid"], 0)),
    (dense_with_unknown_operations, {"Tanh": 1, "Expand": 3, "BatchNormalization": 0}),
])
def test_embeddings_of_other_audio_are_kept(tmp_path, build, in_floats):
    original, quantised, graph = tmp_path / "original.onnx", tmp_path / "quantised.onnx", Graph()
    graph.save(original, *build(graph))
    embed(original, 10, quantised)
    operations = collections.Counter(node.op_type for node in onnx.load(str(quantised)).graph.node)
    assert {name: operations[name] for name in in_floats} == in_floats
    wanted, found = embed(original, 40), embed(quantised, 40)
    assert numpy.linalg.norm(found - wanted) < 0.05 * numpy.linalg.norm(wanted)
    assert numpy.corrcoef([(each - each.mean(0)).ravel() for each in (found, wanted)])[0, 1] > 0.96


def test_an_export_is_mended_to_the_network_that_was_trained(tmp_path):
    for name, last, counts_padding in ("trained", "Identity", 0), ("exported", "Relu", 1):
        graph = Graph()
        frames = dense(graph)
        for node in graph.nodes:
            if node.op_type == "AveragePool":
                node.attribute.append(helper.make_attribute("count_include_pad", counts_padding))
        graph.save(tmp_path / name, *frames, last)
        embed(tmp_path / name, 10, tmp_path / f"{name}.quantised")
    assert (tmp_path / "trained").read_bytes() != (tmp_path / "exported").read_bytes()
    assert (tmp_path / "trained.quantised").read_bytes() == (
        tmp_path / "exported.quantised").read_bytes()
