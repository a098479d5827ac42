"""Time facespan on this machine, and print a report that you can share.

It needs no camera or data: synthetic people visit a temporary home, and your own is not touched.
The report names the kind of board and the software, and no person, path, host or serial number.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from edge import limits
from facespan.cli.common import options
from facespan.cli.common.output import DONE, Output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--people",
        type=options.between(3, limits.MAX_PEOPLE),
        default=200,
        metavar="N",
        help="how many are enrolled (default: %(default)d)",
    )
    options.add_pack(parser)


def run(args: argparse.Namespace, output: Output) -> int:
    from facespan.bench.jobs import timings
    from facespan.bench.machine import machine, peak_memory_mb
    from facespan.bench.timing import heading, line, median_and_tail, spread
    from firmware_host.service.health import temperature_c

    facts = {**machine(), "pack": "another" if args.pack else "default", "people": args.people}
    output.result(facts, "facespan bench: processor time on one core, synthetic 640x480 frames")
    before_c = temperature_c()
    for text in "", *(f"- {key.capitalize()}: {fact}" for key, fact in facts.items()), "":
        output.text(text)
    for text in heading("Work", "ms (median / 99th)", "").splitlines():
        output.text(text)
    with TemporaryDirectory(prefix="facespan-bench-") as home:
        for work, times_ms, remark in timings(Path(home), args.pack, args.people):
            median, tail = median_and_tail(times_ms)
            record = {"work": work, "median_ms": median, "p99_ms": tail, "remark": remark}
            output.result(record, line(work, spread(times_ms), remark))
    memory_mb, after_c = peak_memory_mb(), temperature_c()
    heat = f" Temperature: {before_c:.0f} C, then {after_c:.0f}." if before_c and after_c else ""
    output.text("")
    output.result(
        {"peak_memory_mb": memory_mb, "temperatures_c": [before_c, after_c]},
        f"Peak memory: {memory_mb} MB.{heat}",
    )
    return DONE
