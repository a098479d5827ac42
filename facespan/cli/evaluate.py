"""Compare the papers' methods on a dataset.

Some people train the constraints. Each of the others is enrolled from one set in turn, and their
other sets are matched against everyone. docs/evaluation.md explains the settings and the figures.
"""

from __future__ import annotations

import argparse
import importlib.util
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from edge.errors import UsageError, cause_of
from edge.evaluation.settings import Settings
from edge.files import write_atomically
from facespan.cli.common import datasets, options
from facespan.cli.common.output import DONE, Output

if TYPE_CHECKING:
    from edge.evaluation.protocol import Person

COLUMN_WIDTHS = (15, 22, 22)  # Of the method and the first two rates; the rest fit their headings.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    datasets.add_arguments(parser, trials=True)
    parser.add_argument("--report", type=Path, metavar="FILE", help="also write an HTML report")
    parser.add_argument(
        "--tune-boosting",
        action="store_true",
        help="choose Boosting's T by cross-validation among the training people",
    )
    options.add_pack(parser)


def run(args: argparse.Namespace, output: Output) -> int:
    settings = datasets.chosen_settings(args)
    if args.report:
        _check_report(args.report)

    from edge.evaluation import table
    from edge.evaluation.experiment import Experiment
    from edge.evaluation.protocol import training_count
    from edge.evaluation.site_pack import constraints_in
    from edge.packs.pack import Pack

    open_pack = cache(lambda: Pack.load(args.pack))
    given, alphas = None, None
    if "pack" in settings.methods:
        given, alphas = constraints_in(open_pack(), settings.features)
    people = datasets.read_people(
        args, settings, open_pack, lambda count: training_count(count, settings), output
    )
    if args.tune_boosting:
        settings = _tuned(people, settings, output)
    experiment = Experiment(people, settings, given, alphas)
    results = list(output.progress(experiment.results(), "method"))
    headings = table.headings(settings.threshold)
    widths = [*COLUMN_WIDTHS, *(len(heading) + 3 for heading in headings[len(COLUMN_WIDTHS) :])]

    def line(cells: list[str]) -> str:
        return "".join(map(str.ljust, cells, widths)).rstrip()

    output.text(line(headings))
    for result in results:
        output.result(
            table.record(result, settings.threshold), line(table.row(result, settings.threshold))
        )
    output.text(table.caption(results[0]))
    if args.report:
        from edge.evaluation.report import report

        page = report("Evaluation of " + ", ".join(map(str, args.datasets)), experiment, results)
        try:
            write_atomically(args.report, page.encode(errors="replace"))
        except OSError as error:
            raise UsageError(f"cannot write {args.report}: {cause_of(error)}") from error
        output.note(f"Wrote {args.report}.")
    return DONE


def _check_report(path: Path) -> None:
    """Before the work, which may take minutes."""
    if importlib.util.find_spec("matplotlib") is None:
        raise UsageError("--report needs matplotlib: pip install matplotlib")
    try:
        usable = path.parent.is_dir() and (path.is_file() or not path.exists())
    except OSError as error:
        raise UsageError(f"cannot write {path}: {cause_of(error)}") from error
    if not usable:
        raise UsageError(f"cannot write {path}: it must be a file in a folder that exists")


def _tuned(people: list[Person], settings: Settings, output: Output) -> Settings:
    from edge.evaluation.tuning import candidates

    def reading(tried: Settings) -> str:
        return f"--boost-from {tried.boost_from} --boost-sigmas {tried.boost_sigmas:g}"

    tried = list(output.progress(candidates(people, settings), "threshold"))
    for each in tried:
        output.note(f"{reading(each.settings)}: EER {each.equal_error:.2%} on training people")
    best = min(tried, key=lambda each: each.equal_error).settings
    output.note(f"Chose {reading(best)}.")
    return best
