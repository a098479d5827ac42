"""What `train` and `evaluate` share: their settings as options, and reading the dataset."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edge import limits
from edge.errors import DatasetError
from edge.evaluation.settings import PRESETS, Settings, flag
from facespan.cli.common.output import Output

if TYPE_CHECKING:
    from edge.evaluation.protocol import Person
    from edge.packs.pack import Pack


def add_arguments(parser: argparse.ArgumentParser, *, trials: bool) -> None:
    parser.add_argument(
        "datasets",
        nargs="+",
        type=Path,
        metavar="DATASET",
        help="a folder of <person>/<take>/<frames>; several are joined",
    )
    parser.add_argument(
        "--preset",
        choices=PRESETS,
        metavar="NAME",
        help="settings that options then change: %(choices)s",
    )
    group = parser.add_argument_group("settings (a list has commas and no spaces)")
    for each in fields(Settings):
        rules = each.metadata
        if rules.get("trials") and not trials:
            continue
        about, kind = rules["about"], rules["kind"]
        if "choices" in rules:
            about += ": " + ", ".join(rules["choices"])
        if each.default is not None:
            shown = ",".join(map(str, each.default)) if rules.get("many") else each.default  # type: ignore[arg-type]
            about += f" (default: {shown})"
        how: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if kind is not bool:
            how = {"type": kind, "metavar": "NAME" if kind is str else "N"}
        if rules.get("many"):
            how = {"type": _list_of(kind), "metavar": "LIST"}
        group.add_argument(flag(each.name), help=about, **how)


def chosen_settings(args: argparse.Namespace) -> Settings:
    given = {each.name: getattr(args, each.name, None) for each in fields(Settings)}
    changes = {name: value for name, value in given.items() if value is not None}
    return replace(PRESETS.get(args.preset, Settings()), **changes)


def read_people(
    args: argparse.Namespace,
    settings: Settings,
    open_pack: Callable[[], Pack],
    check_count: Callable[[int], object],
    output: Output,
) -> list[Person]:
    """Everyone's features. `check_count` may refuse too few people before the slow part."""
    import numpy as np

    from edge.evaluation.extraction import Extractor
    from edge.evaluation.protocol import Person, least_frames
    from firmware_host.sources.dataset import images_of, list_people

    listed = list_people(args.datasets, settings.order)
    check_count(len(listed))
    extract, people, short, seen, used = Extractor(settings, open_pack), [], [], 0, 0
    for folder, takes in output.progress(listed, "person"):
        sets = []
        for take in takes:
            vectors = []
            for image in images_of(take):
                if (seen := seen + 1) > limits.MAX_DATASET_FRAMES:
                    raise DatasetError(f"{folder}: over {limits.MAX_DATASET_FRAMES:,} frames")
                if (vector := extract(image)) is not None:
                    vectors.append(vector)
            sets += [np.array(vectors)] if vectors else []
        used += (frames := sum(map(len, sets)))
        if frames >= least_frames(settings):
            people.append(Person(str(folder), sets))
        else:
            short.append(f"{folder} has {frames}")
    if not used:
        hint = "" if extract.crops else "; ready crops need --crops, and the papers' features"
        raise DatasetError(f"no face was found in any of the {seen} frames{hint}")
    if short:
        more = f", and {len(short) - 3} more" if len(short) > 3 else ""
        cause = f"each person needs {least_frames(settings)} frames with a face: "
        cause += ", ".join(short[:3]) + more
        try:
            check_count(len(people))
        except DatasetError:
            raise DatasetError(cause) from None
        output.note(f"Left out, since {cause}.")
    kind = "ready crops" if extract.crops else "whole frames"
    output.note(f"Read {len(people)} people from {kind}: a face in {used:,} of {seen:,}.")
    return people


def _list_of(kind: type) -> Callable[[str], tuple[object, ...]]:
    def comma_separated(text: str) -> tuple[object, ...]:
        return tuple(kind(item) for item in text.split(","))

    return comma_separated
