"""An experiment as one HTML page, with its pictures inside it."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from html import escape

import numpy as np

from edge.evaluation import plots, table
from edge.evaluation.experiment import Experiment, Result
from edge.evaluation.learning import training_bases
from edge.evaluation.settings import flag
from edge.features.patterns import PATTERNS
from edge.subspaces.basis import subspace_of
from kernels.lanes import Floats

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1100px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.5em; overflow-wrap: anywhere }
div { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { text-align: left; padding: 0.25em 1.2em 0.25em 0; border-bottom: 1px solid #ddd }
img { max-width: 100% }
"""


def report(title: str, experiment: Experiment, results: Sequence[Result]) -> str:
    threshold = experiment.settings.threshold
    settings = [
        [flag(name), ",".join(map(str, value)) if isinstance(value, tuple) else str(value)]
        for name, value in asdict(experiment.settings).items()
        if value is not None
    ]
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>",
        _table(table.headings(threshold), [table.row(result, threshold) for result in results]),
        f"<p>{escape(table.caption(results[0]))}</p>",
        *(_picture(heading, png) for heading, png in _pictures(experiment, results)),
        "<h2>Settings</h2>",
        _table(["Option", "Value"], settings),
        "</html>\n",
    ]
    return "\n".join(parts)


def _pictures(experiment: Experiment, results: Sequence[Result]) -> Iterator[tuple[str, bytes]]:
    yield "ROC curves", plots.roc_curves(results)
    yield "Score histograms", plots.histograms(results)
    growing = {
        result.label: experiment.by_constraint_count(result.method, result.t)
        for result in results
        if result.t and result.method not in ("msm", "cmsm")
    }
    if growing:
        yield "Accuracy against the number of constraints", plots.by_constraint_count(growing)
    if pattern := PATTERNS.get(experiment.settings.features):  # A network's outputs are no picture.
        yield "Basis vectors", plots.basis_vectors(_bases(experiment, results), pattern.shape)


def _bases(experiment: Experiment, results: Sequence[Result]) -> dict[str, Floats]:
    first = experiment.rounds[0]
    shared = np.concatenate(training_bases(first.training, experiment.settings))
    bases = {
        "The first enrolled person's reference subspace": first.reference_bases[0],
        "What people share, strongest first": subspace_of(shared, plots.VECTORS_A_ROW).basis,
    }
    for method in dict.fromkeys(result.method for result in results if result.t):
        if (constraints := experiment.constraints(method, first)) is not None:
            rows = constraints[-1][constraints[-1].any(axis=1)]
            spread = np.unique(np.linspace(0, len(rows) - 1, plots.VECTORS_A_ROW).astype(int))
            bases[f"{method}: its last constraint, from least to most shared"] = rows[spread]
    return bases


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"

    body = "".join(line(row, "td") for row in rows)
    return f"<div><table>{line(headings, 'th')}{body}</table></div>"


def _picture(heading: str, png: bytes) -> str:
    source = "data:image/png;base64," + base64.b64encode(png).decode()
    return f'<h2>{heading}</h2><img alt="{heading}" src="{source}">'
