"""A speaker network of two random convolutions, and recordings to fit it on."""

import numpy
import onnx
from onnx import TensorProto, helper, numpy_helper

from model_tool import write_take
from voices import VOICES

METADATA = {"framework": "wespeaker", "sample_rate": "16000", "normalize_samples": "0"}
DIMENSIONS = 72


def write(path, bands=80, frames="T", dimensions=DIMENSIONS, opset=13, gain=1, **metadata):
    """Each filter sees a few adjacent bands, so an embedding tells how each region varies."""
    rng = numpy.random.default_rng(1)
    distance = numpy.arange(bands) - numpy.linspace(0, 58, dimensions)[:, None]
    local = rng.normal(size=(dimensions, bands, 3)) * (abs(distance) < 2.5)[..., None]
    constants = {"local": gain * (local - local.mean(2, keepdims=True) / 2),
                 "bias": rng.normal(size=dimensions) / 10,
                 "mix": numpy.linalg.qr(rng.normal(size=(dimensions, dimensions)))[0][..., None]}
    nodes = [helper.make_node("Transpose", ["feats"], ["bands"], perm=[0, 2, 1]),
             helper.make_node("Conv", ["bands", "local", "bias"], ["filtered"], pads=[1, 1]),
             helper.make_node("Relu", ["filtered"], ["rectified"]),
             helper.make_node("Conv", ["rectified", "mix"], ["mixed"]),
             helper.make_node("ReduceMean", ["mixed"], ["embs"], axes=[2], keepdims=0)]
    graph = helper.make_graph(
        nodes, "tiny",
        [helper.make_tensor_value_info("feats", TensorProto.FLOAT, ["B", frames, bands])],
        [helper.make_tensor_value_info("embs", TensorProto.FLOAT, ["B", dimensions])],
        [numpy_helper.from_array(value.astype("f"), name) for name, value in constants.items()])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=7)
    helper.set_model_props(model, {**METADATA, **metadata})
    onnx.save(model, str(path))
    return path


def write_calls(folder, count, seconds=9):
    """Debian's voices at many speeds stand in for callers."""
    return [write_take(folder / f"{number}.wav", voice, speed, start, start + seconds * speed)
            for number in range(count)
            for voice, speed, start in [(list(VOICES)[number % 4], 0.7 + 0.7 * number / count,
                                         400 + 10 * (number // 4 % 20))]]
