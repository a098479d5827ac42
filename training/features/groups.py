"""False accepts among held-out people, by FairFace's groups."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from edge.deciding.calibrate import Subject, best_tries, trial_of
from edge.deciding.calibration import Calibration
from edge.deciding.method import Method
from training.data.sets import Portrait

RATE = 1e-4
AGES = {"3-9": "3-9", "10-19": "10-19", "20-29": "20-39", "30-39": "20-39"}
AGES |= {"40-49": "40-59", "50-59": "40-59"}


def group_table(
    method: Method, calibration: Calibration, people: dict[Portrait, Subject]
) -> Iterator[str]:
    """Markdown rows: how often two people of a group pass the threshold for RATE a comparison."""
    trials = [trial_of(method, subject) for subject in people.values()]
    threshold = np.tanh(calibration.level(1, RATE)) ** 2
    accepted = best_tries(method, method.constraints, trials, trials) >= threshold
    np.fill_diagonal(accepted, False)
    groups = defaultdict(list)
    for row, person in enumerate(people):
        age = AGES.get(person.age, "60 and over")
        for group in "Everyone", f"Gender: {person.gender}", f"Age: {age}", f"Race: {person.race}":
            groups[group].append(row)
    yield "| Group | People | Comparisons | Accepted | In 10,000 |\n|---|---|---|---|---|"
    for group, rows in sorted(groups.items()):
        count, pairs = int(accepted[np.ix_(rows, rows)].sum()), len(rows) * (len(rows) - 1)
        rate = 1e4 * count / max(pairs, 1)
        yield f"| {group} | {len(rows):,} | {pairs:,} | {count} | {rate:.2f} |"
