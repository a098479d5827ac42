"""What keeps the page from costing the door time or memory. Both settings are the process's."""

import sys

from firmware_host.memory import fix_large_block_size

_SWITCH_S = 0.0005


def restrain() -> None:
    # After each of a frame's many kernels, the door waits this long for a busy thread's GIL.
    sys.setswitchinterval(_SWITCH_S)
    fix_large_block_size()
