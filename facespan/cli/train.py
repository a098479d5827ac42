"""Build a pack with constraints learnt from your own people.

The new pack is a copy of the default one with other features, constraints and thresholds. Use it
with --pack. For a real site, start from --preset site: the papers' own features do not survive a
change of day. docs/evaluation.md explains the settings.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from edge.errors import PackError, UsageError
from edge.evaluation.settings import LEARNT_METHODS
from facespan.cli.common import datasets, options
from facespan.cli.common.output import DONE, Output

SHOWN_RATE = 1e-3  # Of wrong names in a gallery of the strangers: the default for `run`.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    datasets.add_arguments(parser, trials=False)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="PACK", help="the folder to write"
    )
    parser.add_argument(
        "--method",
        choices=("msm", *LEARNT_METHODS),
        help="default: bagging, or cmsm in a preset that lacks it",
    )
    options.add_pack(parser)


def run(args: argparse.Namespace, output: Output) -> int:
    settings = datasets.chosen_settings(args)
    if len(args.t or ()) > 1:
        raise UsageError("a pack has one t, so give --t one number")
    method = args.method or ("bagging" if "bagging" in settings.methods else "cmsm")
    settings = replace(settings, methods=(method,), t=settings.t[:1], split_sets=False)

    from edge.evaluation.site_pack import learn_site, pack_contents, stranger_count, threshold_of
    from edge.packs.pack import DEFAULT_FOLDER, Pack, write_pack

    if args.output.resolve() == DEFAULT_FOLDER.resolve():
        raise PackError(f"{args.output} is the default pack; choose a new or empty folder")
    base = Pack.load(args.pack)
    people = datasets.read_people(
        args, settings, lambda: base, lambda count: stranger_count(count, settings), output
    )
    site = learn_site(people, settings)
    write_pack(args.output, *pack_contents(base, settings.features, site))

    visits, strangers = site.trials.scores.shape
    threshold = threshold_of(site, SHOWN_RATE)
    outcomes = site.trials.outcomes(threshold)
    record = {
        "pack": str(args.output),
        "features": settings.features,
        "method": method,
        "t": site.method.t,
        "constraints": site.method.constraints.shape,
        "training_people": site.training_people,
        "held_out_people": strangers,
        "threshold": round(threshold, 6),
        **outcomes._asdict(),
    }
    output.result(record, f"Wrote {args.output}: {method} on {settings.features} features.")
    output.text(
        f"{site.training_people} people gave the constraints, and {strangers} the thresholds. With "
        f"those enrolled, a name needs a score of {threshold:.3f}: of their {visits} visits, "
        f"{outcomes.named} would be named and {outcomes.wrong_name} named wrongly."
    )
    return DONE
