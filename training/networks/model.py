"""A chain of convolutions, in just the form that the int8 kernel can run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import nn

from edge.networks import INPUT_ZERO

INPUT_UNIT = 32  # Grey levels per unit of input.


@dataclass(frozen=True)
class Layer:
    channels: int
    kernel: int = 3
    stride: int = 1
    padding: int = 1
    skip: bool = False  # Adds the input of the layer before.


def stem(channels: int) -> Layer:
    """Four grey pixels fill one lane of a dot-product instruction, hence a 4x4 kernel."""
    return Layer(channels, kernel=4, stride=2)


def stage(channels: int, blocks: int) -> list[Layer]:
    """Halve the map, then refine it with residual blocks."""
    return [Layer(channels, stride=2), *[Layer(channels), Layer(channels, skip=True)] * blocks]


class ConvNet(nn.Module):
    """Every layer but the last has batch normalisation and a ReLU."""

    def __init__(self, plan: Sequence[Layer], seed: int = 0) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.plan = plan
        inputs = [1, *(layer.channels for layer in plan)]
        self.convs = nn.ModuleList(
            nn.Conv2d(count, layer.channels, layer.kernel, layer.stride, layer.padding, bias=False)
            for count, layer in zip(inputs, plan, strict=False)
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(layer.channels) for layer in plan[:-1])
        self.bias = nn.Parameter(torch.zeros(plan[-1].channels))
        for layer, norm in zip(plan, self.norms, strict=False):
            nn.init.constant_(norm.weight, 0.3 if layer.skip else 1.0)
        self.to(memory_format=torch.channels_last)

    def inputs(self, pixels: torch.Tensor) -> Iterator[torch.Tensor]:
        """What each layer reads, given a (batch, height, width) stack of 7-bit images."""
        before = current = ((pixels.float() - INPUT_ZERO) / INPUT_UNIT)[..., None].permute(
            0, 3, 1, 2
        )
        yield current
        for layer, conv, norm in zip(self.plan, self.convs, self.norms, strict=False):
            output = norm(conv(current))
            if layer.skip:
                output += before
            before, current = current, output.relu_()
            yield current

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        *_, hidden = self.inputs(pixels)
        # In float32, since bfloat16 is too coarse for coordinates.
        with torch.autocast(pixels.device.type, enabled=False):
            return self.convs[-1](hidden.float()) + self.bias[:, None, None]
