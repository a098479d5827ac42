"""Turns a trained network into the pack's int8 arrays, and back."""

from dataclasses import astuple
from itertools import islice

import numpy as np
import torch

from edge.errors import PackError
from edge.networks import INPUT_ZERO
from edge.packs.pack import Pack
from kernels.tiles import CHANNELS, DEPTH, TOP
from training.networks.model import INPUT_UNIT, ConvNet

TRAINED_SPREAD = 0.07  # Of trained kernels, which is what the learning rate suits.
CLIPPED_SHARE = 1e-4  # Clipping the rarest activations buys finer steps for all the others.


def quantise(
    network: ConvNet, name: str, samples: np.ndarray, scale: float = 1.0
) -> dict[str, np.ndarray]:
    """Arrays for `edge.networks.Network`, with activation ranges measured on `samples`."""
    network.cpu().eval().requires_grad_(False)
    units = [np.array([1 / INPUT_UNIT])]  # What one step of each layer's input is worth.
    for activations in islice(network.inputs(torch.from_numpy(samples)), 1, None):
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


@torch.no_grad()
def restore(network: ConvNet, pack: Pack, name: str, samples: np.ndarray, scale: float) -> None:
    """Set `network` to compute what a pack's does, so that training can go on from there."""
    if pack.array(f"{name}.layers").tolist() != [list(astuple(layer)) for layer in network.plan]:
        raise PackError(f"the network '{name}' in {pack.folder} has other layers than the plan")
    weights, scales = pack.array(f"{name}.weights"), pack.array(f"{name}.scales")
    units = [np.array([1 / INPUT_UNIT])]
    network.eval()
    for number, (layer, conv) in enumerate(zip(network.plan, network.convs, strict=True)):
        blocks, hidden = layer.channels // CHANNELS, number < len(network.norms)
        whole, weights = np.split(weights, [conv.weight.numel()])
        mine, scales = np.split(scales, [blocks])
        gain, bias, share = (part.ravel() for part in np.hsplit(mine, 3))
        whole = whole.reshape(blocks, -1, CHANNELS, DEPTH).transpose(0, 2, 1, 3)
        whole = whole.reshape(layer.channels, layer.kernel, layer.kernel, -1).astype(np.float32)
        if number == 0:
            bias = bias + gain * whole.sum(axis=(1, 2, 3)) * INPUT_ZERO
        unit = np.full(layer.channels, 1 / INPUT_UNIT if hidden else 1 / scale)
        unit = units[number - 1] / share if layer.skip else unit
        kernel = torch.tensor(whole / units[number] * (gain * unit)[:, None, None, None]).float()
        conv.weight.copy_(kernel.permute(0, 3, 1, 2))
        units.append(unit)
        if not hidden:
            network.bias.copy_(torch.tensor(bias * unit))
            break
        # Normalisation must change nothing, whether it uses a batch's statistics or its own.
        stretch = TRAINED_SPREAD / kernel.flatten(1).std(1)
        conv.weight.mul_(stretch[:, None, None, None])
        inputs = network.inputs(torch.from_numpy(samples))
        sums, norm = conv(next(islice(inputs, number, None))), network.norms[number]
        norm.running_mean.copy_(sums.mean((0, 2, 3)))
        norm.running_var.copy_(sums.var((0, 2, 3)))
        norm.weight.copy_((norm.running_var + norm.eps).sqrt() / stretch)
        norm.bias.copy_(torch.tensor((bias - 0.5) * unit) + norm.running_mean / stretch)
