"""A method's results as a JSON record, and as a row for people to read."""

from edge.evaluation.experiment import Result
from edge.evaluation.metrics import FALSE_ACCEPT_RATES, Estimate


def record(result: Result, threshold: float | None) -> dict[str, object]:
    """Rates are fractions. Each `_interval` is the 95% one."""
    trials, summary = result.trials, result.summary
    fields: dict[str, object] = {
        "method": result.method,
        "t": result.t,
        **_estimate("cmr", summary.correct_match),
        **_estimate("eer", summary.equal_error),
        "separability": round(trials.separability, 6),
        "true_accepts": [
            {"false_accept_rate": rate, **_estimate("rate", estimate)}
            for rate, estimate in summary.true_accepts.items()
        ],
        "people": trials.scores.shape[1],
        "genuine_trials": trials.genuine.size,
        "impostor_trials": trials.impostor.size,
    }
    if threshold is not None:
        fields["at_threshold"] = {"threshold": threshold, **trials.outcomes(threshold)._asdict()}
    return fields


def headings(threshold: float | None) -> list[str]:
    accepts = [f"Accepts at {rate * 100:g}% FAR" for rate in FALSE_ACCEPT_RATES]
    decided = [] if threshold is None else ["Named", "Wrong", "Rejected", "False accepts"]
    return ["Method", "Correct match %", "EER %", "Separability", *accepts, *decided]


def row(result: Result, threshold: float | None) -> list[str]:
    summary = result.summary
    return [
        result.label,
        _percent(summary.correct_match),
        _percent(summary.equal_error),
        f"{result.trials.separability:.2f}",
        *map(_percent, summary.true_accepts.values()),
        *([] if threshold is None else map(str, result.trials.outcomes(threshold))),
    ]


def caption(result: Result) -> str:
    trials = result.trials
    return (
        f"{trials.scores.shape[1]} people, {trials.genuine.size:,} genuine and "
        f"{trials.impostor.size:,} impostor trials. Brackets hold 95% intervals; "
        "a dash means too few trials."
    )


def _estimate(name: str, estimate: Estimate | None) -> dict[str, object]:
    value, *interval = [round(each, 6) for each in estimate] if estimate else [None]
    return {name: value, f"{name}_interval": interval or None}


def _percent(estimate: Estimate | None) -> str:
    return "{:.1f} [{:.1f}, {:.1f}]".format(*(100 * each for each in estimate)) if estimate else "-"
