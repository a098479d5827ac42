"""One of a pack's networks in onnxruntime, in each form that it might run fastest."""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantFormat, QuantType, quantize_static

from edge.networks import INPUT_ZERO
from edge.packs.pack import Pack
from kernels.tiles import CHANNELS, DEPTH

QUANTISED = {
    "int8, QDQ": (QuantFormat.QDQ, QuantType.QInt8),
    "uint8 by int8, QDQ": (QuantFormat.QDQ, QuantType.QUInt8),
    "uint8 by int8, QOperator": (QuantFormat.QOperator, QuantType.QUInt8),
}


def feed_of(pixels: np.ndarray) -> dict[str, np.ndarray]:
    return {"map0": np.subtract(pixels[None, None], INPUT_ZERO, dtype=np.float32)}


def float_graph(pack: Pack, name: str, side: int) -> onnx.ModelProto:
    """Plain Conv, Add and Relu, with every scale folded into the weights, as training has it."""
    weights, scales = pack.array(f"{name}.weights"), pack.array(f"{name}.scales")
    layers = pack.array(f"{name}.layers").tolist()
    nodes, constants, units = [], [], [np.ones(1)]  # A map here is ours times its units.
    for at, (channels, size, stride, padding, skip) in enumerate(layers):
        kernel, weights = np.split(weights, [channels * size * size * len(units[-1])])
        mine, scales = np.split(scales, [channels // CHANNELS])
        gain, bias, share = (part.ravel() for part in np.hsplit(mine, 3))
        kernel = kernel.reshape(channels // CHANNELS, -1, CHANNELS, DEPTH).transpose(0, 2, 1, 3)
        kernel = kernel.reshape(channels, size, size, -1).astype(float)
        is_hidden = at < len(layers) - 1
        bias = bias - 0.5 * is_hidden  # Our kernel rounds down.
        if at == 0:
            bias = bias + gain * kernel.sum(axis=(1, 2, 3)) * INPUT_ZERO
        unit = units[-2] / share if skip else np.ones(channels)
        kernel = (kernel / units[-1] * (gain * unit)[:, None, None, None]).transpose(0, 3, 1, 2)
        units.append(unit)
        for label, values in (f"kernel{at}", kernel), (f"bias{at}", bias * unit):
            constants.append(numpy_helper.from_array(values.astype(np.float32), label))
        inputs, last = [f"map{at}", f"kernel{at}", f"bias{at}"], f"sums{at}"
        nodes.append(
            helper.make_node("Conv", inputs, [last], strides=[stride] * 2, pads=[padding] * 4)
        )
        if skip:
            nodes.append(helper.make_node("Add", [last, f"map{at - 1}"], [last := f"added{at}"]))
        if is_hidden:
            nodes.append(helper.make_node("Relu", [last], [last := f"map{at + 1}"]))
    source = helper.make_tensor_value_info("map0", TensorProto.FLOAT, [1, 1, side, side])
    result = helper.make_tensor_value_info(last, TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, name, [source], [result], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def sessions(
    pack: Pack, name: str, samples: list[np.ndarray]
) -> Iterator[tuple[str, onnxruntime.InferenceSession]]:
    """By their forms' names. onnxruntime quantises the graph itself, on `samples`."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    with tempfile.TemporaryDirectory() as folder:
        plain, quantised = Path(folder, "plain.onnx"), Path(folder, "quantised.onnx")
        onnx.save(float_graph(pack, name, len(samples[0])), plain)
        yield "float32", onnxruntime.InferenceSession(plain, options)
        logging.disable(logging.WARNING)  # It advises preprocessing, which finds nothing to fold.
        for form, (layout, activations) in QUANTISED.items():
            feeds = map(feed_of, samples)
            reader = SimpleNamespace(get_next=lambda feeds=feeds: next(feeds, None))
            quantize_static(
                plain, quantised, reader, layout, per_channel=True, activation_type=activations
            )
            yield form, onnxruntime.InferenceSession(quantised, options)
        logging.disable(logging.NOTSET)
