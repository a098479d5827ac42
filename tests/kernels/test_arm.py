"""What Numba would compile on each Raspberry Pi, given only what it detects there."""

import pytest

from benchmarks.arm import BOARDS, hot_loops


@pytest.mark.parametrize(("board", "multiply"), [(BOARDS[1], "smlal"), (BOARDS[2], "sdot")])
def test_a_pi_gets_its_own_multiply_and_no_spills(board, multiply):
    loops = hot_loops(board)
    used = {instruction.split()[0] for instruction in loops["Networks, int8"].instructions}
    assert used & {"smlal", "sdot"} == {multiply}
    assert all(loop.multiply_adds and not loop.spills for loop in loops.values())
