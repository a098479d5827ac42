"""Turns a trained network into the pack's int8 arrays, and back."""

from dataclasses import astuple

import numpy as np
import torch

from edge.networks import INPUT_ZERO
from kernels.tiles import CHANNELS, DEPTH, TOP
from training.networks.model import INPUT_UNIT, ConvNet

CLIPPED_SHARE = 1e-4  # Clipping the rarest activations buys finer steps for all the others.


@torch.no_grad()
def quantise(
    network: ConvNet, name: str, samples: np.ndarray, scale: float = 1.0
) -> dict[str, np.ndarray]:
    """Arrays for `edge.networks.Network`, with activation ranges measured on `samples`."""
    network.cpu().eval()
    units = [np.array([1 / INPUT_UNIT])]  # What one step of each layer's input is worth.
    for activations in network.activations(torch.from_numpy(samples)):
        values = activations.transpose(0, 1).flatten(1).numpy()
        tops = np.quantile(values, 1 - CLIPPED_SHARE, axis=1) * 1.1
        units.append(np.maximum(tops, 0.2 * np.median(tops)) / TOP)

    weights, scales = [], []
    for number, (layer, conv) in enumerate(zip(network.plan, network.convs, strict=True)):
        if hidden := number < len(network.norms):
            norm = network.norms[number]
            gain = (norm.weight / (norm.running_var + norm.eps).sqrt()).numpy()
            bias = norm.bias.numpy() - gain * norm.running_mean.numpy()
            # The half makes the kernel's rounding down a rounding to nearest.
            gain, bias = gain / units[number + 1], bias / units[number + 1] + 0.5
        else:
            gain, bias = np.full(layer.channels, scale), network.bias.numpy() * scale
        kernel = (conv.weight.permute(0, 2, 3, 1).numpy() * units[number]).reshape(
            layer.channels, -1
        )
        step = np.abs(kernel).max(axis=1) / TOP
        whole = np.rint(kernel / step[:, None])
        if number == 0:
            bias = bias - gain * step * whole.sum(axis=1) * INPUT_ZERO
        share = units[number - 1] / units[number + 1] if hidden and layer.skip else 0 * gain
        blocks = whole.reshape(layer.channels // CHANNELS, CHANNELS, -1, DEPTH)
        weights.append(blocks.transpose(0, 2, 1, 3).ravel())
        scales.append(np.hstack([v.reshape(-1, CHANNELS) for v in (gain * step, bias, share)]))
    return {
        f"{name}.layers": np.array([astuple(layer) for layer in network.plan], np.int32),
        f"{name}.weights": np.concatenate(weights).astype(np.int8),
        f"{name}.scales": np.vstack(scales).astype(np.float32),
    }
