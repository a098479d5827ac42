"""Estimates the hot loops' speed on each Raspberry Pi, from any machine.

python -m benchmarks.arm [--show]

Numba compiles the real kernels for each processor, and llvm-mca (Debian's llvm-19) models the loop
with the most multiplies. It knows no cache misses, so these are estimates and not timings.
"""

import argparse
import os
import re
import subprocess
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

from facespan.bench.timing import heading, line

TRIPLE, PASSES = "aarch64-unknown-linux-gnu", 100
MULTIPLY_ADDS = {"sdot": 16, "smull": 8, "smull2": 8, "smlal": 8, "smlal2": 8, "fmla": 4}
_ONE_BLOCK_LOOP = re.compile(
    r"^(\.LBB\w+):\n((?:\t.*\n)*?\t(?:b\.\w+|cbn?z)\t.*\1\n)", re.MULTILINE
)


class Board(NamedTuple):
    name: str
    processor: str
    features: str  # As LLVM detects them from the board's /proc/cpuinfo.
    model: str  # llvm-mca has no model of the A76, so its sibling for servers stands in.


BOARDS = (
    Board("Pi 3, Zero 2 W", "cortex-a53", "+crc,+fp-armv8,+neon", "cortex-a53"),
    Board("Pi 4", "cortex-a72", "+crc,+fp-armv8,+neon", "cortex-a72"),
    Board("Pi 5", "cortex-a76", "+aes,+crc,+fp-armv8,+lse,+neon,+sha2", "neoverse-n1"),
)


class Loop(NamedTuple):
    instructions: list[str]

    @property
    def multiply_adds(self) -> int:
        return sum(MULTIPLY_ADDS.get(each.split()[0], 0) for each in self.instructions)

    @property
    def spills(self) -> int:
        return sum("[sp" in each for each in self.instructions)

    def cycles(self, model: str) -> float:
        command = ["llvm-mca-19", "-mtriple=aarch64", f"-mcpu={model}", f"-iterations={PASSES}"]
        report = subprocess.check_output(command, input="\n".join(self.instructions), text=True)
        return int(re.search(r"Total Cycles: +(\d+)", report)[1]) / PASSES


def hot_loops(board: Board) -> dict[str, Loop]:
    """By kernel. Numba's target is fixed once it loads, so each board takes a new process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_cross_compiled, board).result()


def _cross_compiled(board: Board) -> dict[str, Loop]:
    os.environ.update(NUMBA_CPU_NAME=board.processor, NUMBA_CPU_FEATURES=board.features)
    import llvmlite.binding as llvm

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    llvm.get_process_triple = lambda: TRIPLE
    from numba import float32, from_dtype, int8, int32, uint8

    from kernels import cache
    from kernels.network import STEP, run_network
    from kernels.rows import combine_rows, dot_rows

    cache.folder = lambda: None  # Cached code cannot be inspected.
    matrix = float32[:, ::1]
    tables = from_dtype(STEP)[::1], int32[:, ::1], int8[::1], matrix
    loops = {}
    for name, kernel, signature in (
        ("Networks, int8", run_network, (*tables, uint8[::1], float32[::1])),
        ("Matching, float32", combine_rows, (matrix,) * 3),
        ("Projection, float32", dot_rows, (matrix,) * 3),
    ):
        kernel.compile(signature)
        assembly = re.sub(r"\t//.*\n", "", kernel.inspect_asm(signature))
        found = (Loop(body.splitlines()) for _, body in _ONE_BLOCK_LOOP.findall(assembly))
        loops[name] = max(found, key=lambda loop: loop.multiply_adds)
    return loops


def main(show: bool) -> None:
    print(heading("Board", "Loop", "Instructions", "Spills", "Multiply-adds a cycle, estimated"))
    for board in BOARDS:
        for name, loop in hot_loops(board).items():
            rate = f"{loop.multiply_adds / loop.cycles(board.model):.1f}"
            print(
                line(
                    f"{board.name} ({board.processor})",
                    name,
                    len(loop.instructions),
                    loop.spills,
                    rate,
                )
            )
            if show:
                print(*loop.instructions, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true", help="also print each loop")
    main(**vars(parser.parse_args()))
