"""The report's pictures. This is the only module that needs matplotlib."""

import io
import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from edge.evaluation.experiment import Result
from edge.evaluation.metrics import Trials
from kernels.lanes import Floats

WIDTH_INCHES = 10
HISTOGRAMS_A_ROW = 4
VECTORS_A_ROW = 12


def roc_curves(results: Sequence[Result]) -> bytes:
    figure = _figure(5)
    axes = figure.subplots()
    colours = {method: f"C{at}" for at, method in enumerate({r.method: 0 for r in results})}
    first_t = next((result.t for result in results if result.t), None)
    for result in results:
        curve, style = result.trials.curve(), "-" if result.t in (None, first_t) else "--"
        rates = curve.false_accepts, 1 - curve.true_accepts
        axes.plot(*rates, style, color=colours[result.method], label=result.label)
    least = min(1 / results[0].trials.impostor.size, 0.01)
    diagonal = np.geomspace(least, 1, 200)
    axes.plot(diagonal, diagonal, ":", color="grey", label="equal error")
    axes.set(xscale="log", xlim=(least, 1), ylim=(0, 1))
    axes.set(xlabel="False accept rate", ylabel="False reject rate")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper")
    return _png(figure)


def histograms(results: Sequence[Result]) -> bytes:
    columns = min(len(results), HISTOGRAMS_A_ROW)
    rows = math.ceil(len(results) / columns)
    figure = _figure(0.4 + 2 * rows)
    for at, result in enumerate(results, 1):
        axes, trials = figure.add_subplot(rows, columns, at), result.trials
        edges = np.linspace(trials.scores.min() - 1e-4, trials.scores.max() + 1e-4, 41).tolist()
        for name, scores in ("impostor", trials.impostor), ("genuine", trials.genuine):
            axes.hist(scores, edges, density=True, alpha=0.6, label=name if at == 1 else None)
        axes.set(title=result.label, xlabel="Score", yticks=[])
    figure.legend(loc="outside upper right", ncols=2)
    return _png(figure)


def by_constraint_count(growing: Mapping[str, Sequence[Trials]]) -> bytes:
    figure = _figure(3.6)
    left, right = figure.subplots(1, 2)
    for label, steps in growing.items():
        counts = range(1, len(steps) + 1)
        left.plot(counts, [100 * step.correct.mean() for step in steps], "o-", label=label)
        right.plot(counts, [100 * step.curve().equal_error for step in steps], "o-")
    for axes, name in (left, "Correct match %"), (right, "EER %"):
        axes.set(xlabel="Constraints", ylabel=name)
        axes.locator_params(axis="x", integer=True)
        axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper")
    return _png(figure)


def basis_vectors(bases: Mapping[str, Floats], shape: tuple[int, int]) -> bytes:
    """A strip for each basis. Grey is zero, and each vector is scaled by its own largest value."""
    figure = _figure(1.15 * len(bases))
    for at, (title, basis) in enumerate(bases.items(), 1):
        strip = np.full((shape[0], VECTORS_A_ROW, shape[1] + 1), np.nan)
        for column, vector in enumerate(basis[:VECTORS_A_ROW]):
            peak = vector[np.abs(vector).argmax()] or 1
            strip[:, column, :-1] = (vector / peak).reshape(shape)
        axes = figure.add_subplot(len(bases), 1, at)
        axes.imshow(strip.reshape(shape[0], -1), "gray", vmin=-1, vmax=1, interpolation="nearest")
        axes.set_title(title, loc="left", fontsize=10)
        axes.axis("off")
    return _png(figure)


def _figure(height_inches: float) -> Figure:
    return Figure((WIDTH_INCHES, height_inches), dpi=110, layout="constrained")


def _png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png")
    return stream.getvalue()
