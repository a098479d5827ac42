"""The training loop: Muon, bfloat16, and checkpoints that a later run resumes from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from training.networks.model import ConvNet

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
WARM_UP_STEPS = 60
CHECKPOINT_STEPS = 200
MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)

Loss = Callable[[np.random.Generator], torch.Tensor]


@dataclass(frozen=True)
class Schedule:
    steps: int
    seed: int = 0
    rate: float = 4e-3
    weight_decay: float = 0.05
    cooling_share: float = 0.6  # The rate is flat until this last share, then falls to nothing.

    def rate_at(self, step: int) -> float:
        cooling = (self.steps - step) / (self.cooling_share * self.steps)
        return self.rate * min(1.0, (step + 1) / WARM_UP_STEPS, cooling)


def tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array).to(DEVICE)


def _orthogonalised(update: torch.Tensor) -> torch.Tensor:
    """Muon's step for a channels-last kernel; torch's own Muon takes only matrices."""
    rows = update.permute(0, 2, 3, 1)
    matrix = rows.flatten(1).bfloat16()
    matrix /= matrix.norm() + 1e-7
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(4):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=linear)
    # Scaled to the size of an Adam step, so that one rate serves both optimisers.
    return (matrix * (0.2 * matrix.shape[1] ** 0.5)).view(rows.shape).permute(0, 3, 1, 2)


def fit(network: ConvNet, loss_of_batch: Loss, schedule: Schedule, checkpoint: Path) -> None:
    """Train up to `schedule.steps`. Each step's batch depends on the seed and the step alone."""
    network.to(DEVICE).train().requires_grad_(True)
    kernels = [conv.weight for conv in network.convs[1:]]
    others = [p for p in network.parameters() if all(p is not kernel for kernel in kernels)]
    adam = torch.optim.Adam(others, betas=(0.9, 0.99))
    momenta, done = [torch.zeros_like(kernel) for kernel in kernels], 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=DEVICE)
        network.load_state_dict(saved["network"])
        adam.load_state_dict(saved["adam"])
        momenta, done = saved["momenta"], saved["step"]

    losses = []
    steps = range(done, schedule.steps)
    for step in (bar := tqdm(steps, checkpoint.stem, schedule.steps, initial=done, mininterval=20)):
        with torch.autocast(DEVICE.type, torch.bfloat16):
            loss = loss_of_batch(np.random.default_rng([schedule.seed, step]))
        network.zero_grad()
        loss.backward()
        rate = adam.param_groups[0]["lr"] = schedule.rate_at(step)
        adam.step()
        with torch.no_grad():
            for kernel, momentum in zip(kernels, momenta, strict=True):
                momentum.lerp_(kernel.grad, 1 - MOMENTUM)
                update = _orthogonalised(kernel.grad.lerp_(momentum, MOMENTUM))
                kernel.mul_(1 - rate * schedule.weight_decay).sub_(update, alpha=rate)
        losses.append(loss.item())
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == schedule.steps:
            bar.set_postfix(loss=f"{np.mean(losses):.4f}")
            losses.clear()
            state = {"network": network.state_dict(), "adam": adam.state_dict(), "momenta": momenta}
            torch.save({**state, "step": step + 1}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
    network.eval()
