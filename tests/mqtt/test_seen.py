from hypothesis import given
from hypothesis import strategies as st

from edge.results import Track
from firmware_host.mqtt.seen import SUSPICION_S, SeenReports

UNDECIDED, LIVE, SPOOF, STRANGER = ("Ada", None), ("Ada", True), (None, False), (None, None)


def stay(*stages, reports=None, start_s=0.0, track_id=1):
    """What is told of a face that goes through (name and liveness, seconds) and then leaves."""
    reports, told = reports or SeenReports(), []
    looks = [look for look, seconds in stages for _ in range(round(10 * seconds))]
    for number, (name, live) in enumerate(looks):
        reason = "match" if name else "spoof" if live is False else "unknown"
        track = Track(track_id, name, 0.9, reason, (0, 0, 99, 99), number, camera="a", live=live)
        told.append(reports.see(track, start_s + number / 10))
    return [(each.kind, each.name, each.live) for each in [*told, reports.see_off(track)] if each]


def test_a_live_person_is_named_once():
    assert stay((UNDECIDED, 1), (LIVE, 4), (UNDECIDED, 2), (LIVE, 1)) == [("known", "Ada", True)]


def test_fc08_a_photo_matched_before_the_verdict_is_never_named():
    assert stay((UNDECIDED, 1), (SPOOF, 1)) == [("spoof", None, False)]
    assert stay((UNDECIDED, 20), (SPOOF, 0.1), (LIVE, 5)) == [
        ("unproven", None, None),
        ("spoof", None, False),
    ]


def test_someone_who_keeps_still_is_named_on_leaving():
    assert stay((UNDECIDED, 5)) == [("unproven", None, None), ("probable", "Ada", None)]


def test_fc08_a_photo_taken_away_before_the_check_is_not_named():
    assert stay((UNDECIDED, 1.5)) == [("unproven", None, None)]


def test_fc08_a_spoof_cannot_start_afresh_on_a_new_track():
    reports = SeenReports()
    stay((SPOOF, 1), reports=reports)
    assert stay((UNDECIDED, 2.5), reports=reports, start_s=4, track_id=2)[-1][1] is None
    assert stay((UNDECIDED, 2.5), reports=reports, start_s=SUSPICION_S + 2)[-1][1] == "Ada"


def test_a_stranger_is_told_once_and_a_glimpse_not_at_all():
    assert stay((STRANGER, 9)) == stay((STRANGER, 1)) == [("unknown", None, None)]
    assert stay((STRANGER, 0.2)) == []


@given(
    st.lists(
        st.tuples(st.sampled_from([UNDECIDED, LIVE, SPOOF, STRANGER]), st.floats(0.1, 4)),
        min_size=1,
        max_size=6,
    )
)
def test_a_face_ever_judged_a_spoof_is_named_only_if_it_was_live_first(stages):
    looks, told = [look for look, _ in stages], stay(*stages)
    assert len(told) == len(set(told))
    if SPOOF in looks:
        assert told[-1] == ("spoof", None, False)
        assert any(name for _, name, _ in told) == (LIVE in looks[: looks.index(SPOOF)])
