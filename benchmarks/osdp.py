"""How soon an OSDP panel is answered, while recognition runs flat out in the same process.

python -m benchmarks.osdp [--seconds S]

The panel is the tests' independent one, which .ci/run installs. It times its own requests.
"""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.load import full_load, spread_ms
from edge.door.cards import Card
from tests.links.tools import opened
from tests.tools.panel import Panel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as folder, full_load(Path(folder)) as process_a_frame:
        panel = Panel(Path(folder, "bus"), Path(folder))
        with opened(panel.home, osdp=panel.path, wait=False) as door:
            panel.start(panel.key)
            frames, began_s = 0, time.monotonic()
            while (elapsed_s := time.monotonic() - began_s) < seconds:
                process_a_frame()
                frames += 1
                if door.links.up and len(door.grants) < elapsed_s - 1:  # one a second
                    door.send_grant(1.0, Card(26, 1, 1))
            time.sleep(0.5)
            panel.stop()
    print(f"{frames / seconds:.0f} frames a second")
    print(f"replies: {spread_ms(panel.heard('reply_s'))}")
    print(f"unanswered: {len(panel.heard('unanswered'))}")
    print(f"cards at the panel: {len(panel.cards())} of {len(door.grants)}")


if __name__ == "__main__":
    main()
