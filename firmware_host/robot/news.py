"""What robot mode tells, as plain data. JSON Lines and the serial lines are both made from it."""

from typing import Any

from edge.robot.reports import Enrolled, Event, NotEnrolled, Report, Target

News = dict[str, Any]  # with at least "event" and "at_s"


def news(event: str, at_s: float, **facts: object) -> News:
    return {"event": event, "at_s": round(at_s, 4), **facts}


def news_of(event: Event) -> News:
    facts = dict(vars(event))
    if isinstance(event, Enrolled | NotEnrolled):
        outcome = vars(facts.pop("enrolment"))
        facts |= {key: outcome[key] for key in ("name", "reason", "message", "views", "resembles")}
    if "score" in facts:
        facts["score"] = round(float(facts["score"]), 4)
    return news(event.kind, facts.pop("at_s"), track=facts.pop("track_id"), **facts)


def position_of(target: Target, report: Report) -> News:
    return news(
        "position",
        report.captured_s,
        track=target.id,
        camera=report.camera,
        primary=target.primary,
        age_ms=round(report.age_ms),
        bearing_deg=round(target.bearing_deg, 1),
        elevation_deg=round(target.elevation_deg, 1),
        distance_m=round(target.distance_m, 2),
        yaw_deg=round(target.yaw_deg),
        pitch_deg=round(target.pitch_deg),
        box=[round(float(value), 2) for value in target.box],
        name=target.name,
        score=round(float(target.score), 4),
    )
