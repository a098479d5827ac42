"""Commands and news, through the real recogniser and gallery."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import facespan
from edge import limits
from edge.door.schedule import ALWAYS
from edge.errors import GalleryError
from edge.gallery.gallery import Gallery
from edge.gallery.roster import Entry
from firmware_host.links.codec import Decoder, Message, encode
from firmware_host.robot.outbox import Outbox
from firmware_host.robot.robot import COMMANDS
from firmware_host.robot.wire import LINES, Wire
from tests.robot_mode.tools import Bench, drained, of_kind
from tests.tools.people import ADA, BEN, take, visit
from tests.tools.uno import ROOT


@pytest.fixture
def recognizer(tmp_path):
    with facespan.Recognizer(tmp_path) as recognizer:
        yield recognizer


@pytest.fixture
def bench(recognizer):
    return Bench(recognizer)


def on_the_wire(news):
    outbox = Outbox()
    outbox.start_afresh([])
    Wire(["1"]).post(outbox, news)
    return [(message.kind, *message.fields) for message in drained(outbox)]


def names(recognizer):
    return [(person.name, person.takes) for person in recognizer.people()]


@pytest.mark.parametrize("name", ["李明", "Roe, Zoë 5%", "*" * limits.MAX_NAME_BYTES])
def test_fc04_a_stranger_is_enrolled_named_and_forgotten(bench, name):
    assert on_the_wire(bench.show(visit(ADA)))[0] == ("ENTERED", "1", "1")
    assert on_the_wire(bench.ask("ENROLL", 1, name, sequence=7)) == [
        ("REPLY", "7", "ENROLL", "ok", "")
    ]
    lines = on_the_wire(bench.show(visit(ADA, 12), fps=2))
    told = [(line[0], line[1], line[-1]) for line in lines if line[0] not in ("POS", "ADVICE")]
    assert list(dict.fromkeys(told)) == [(k, "1", name) for k in ("LEARNING", "LEARNT", "NAMED")]
    assert bench.ask("FORGET", name)[-1]["value"] == 1
    assert [item["name"] for item in of_kind(bench.show(visit(ADA)), "withdrawn")] == [name]
    assert on_the_wire(bench.wait(3)) == [("LEFT", "1", "")]


def test_a_track_that_has_left_can_be_enrolled_and_later_cannot(bench, recognizer):
    bench.show(visit(ADA))
    bench.wait(50)
    bench.ask("ENROLL", 1, "Ada")
    assert of_kind(bench.wait(0), "enrolled")
    bench.wait(20)
    bench.ask("ENROLL", 1, "Late")
    assert on_the_wire(bench.wait(0)) == [("FAILED", "1", "no_track", "Late")]
    assert names(recognizer) == [("Ada", 1)]


def test_a_retry_gets_the_same_answer_and_acts_once(bench, recognizer):
    bench.show(visit(ADA))
    for _ in range(3):
        assert bench.result("ENROLL", 1, "Ada", sequence=5) == "ok"
        bench.wait(4)
    assert names(recognizer) == [("Ada", 1)]
    assert [bench.result("FORGET", "Ada", sequence=n) for n in (6, 6, 7)] == [
        *("ok", "ok", "not_enrolled")
    ]
    for kind, sequence in ("PAUSE", 8), ("RESUME", 9), ("PAUSE", 8):
        bench.ask(kind, sequence=sequence)
    assert not bench.robot.paused


@pytest.mark.parametrize("between", ["START", "silence"])
def test_a_controller_that_counts_afresh_is_not_taken_for_retrying(bench, recognizer, between):
    for _ in range(2):
        recognizer.enroll("Ada", take(ADA))
        assert bench.result("FORGET", "Ada", sequence=1) == "ok"
        assert not recognizer.people()
        bench.ask("START", sequence=0) if between == "START" else bench.wait(11)


def test_a_controller_that_resets_learns_the_whole_state(bench, recognizer):
    recognizer.enroll("Ada", take(ADA))
    bench.show(visit(ADA))
    bench.ask("RATE", 5)
    bench.ask("PAUSE")
    assert on_the_wire(bench.ask("START", sequence=0)) == [
        ("SYNC", "1", "5", "1"),
        ("HERE", "1", "1", "match", "", "1", "Ada"),
        ("REPLY", "0", "START", "ok", ""),
    ]
    bench.wait(3)
    bench.show(visit(BEN, 1))
    bench.ask("ENROLL", 2, "Ben")
    bench.ask("ENROLL", 2, "Ben again")
    assert [item["reason"] for item in of_kind(bench.wait(0), "not_enrolled")] == ["busy"]
    assert [line[:2] for line in on_the_wire(bench.ask("STATE"))[1:3]] == [
        *(("HERE", "2"), ("LEARNING", "2"))
    ]


def test_an_enrolment_under_way_is_finished_when_the_run_ends(bench, recognizer):
    bench.show(visit(ADA, 3))
    bench.ask("ENROLL", 1, "Ada")
    bench.robot.finish(bench.now_s)
    assert len(of_kind(bench.news, "left", "enrolled")) == 2
    assert names(recognizer) == [("Ada", 1)]


@pytest.mark.parametrize(
    ("hz", "fps", "reports"), [(0, 30, 0), (5, 30, 10), (20, 30, 40), (60, 30, 60)]
)
def test_the_rate_thins_positions_and_no_events(bench, hz, fps, reports):
    assert bench.ask("RATE", hz)[-1]["value"] == hz
    news = bench.show(visit(ADA, 60), fps)
    assert reports <= len(of_kind(news, "position")) <= reports + bool(hz)
    assert len(of_kind(news, "entered")) == 1


def test_a_robot_neither_gives_door_rights_nor_touches_those_who_have_them(
    bench, recognizer, tmp_path
):
    recognizer.enroll("Ben", take(BEN))
    with Gallery(tmp_path) as gallery:
        gallery.set_rights({"Ben": {"schedule": ALWAYS}})
        bench.show(visit(ADA))
        assert bench.result("FORGET", "Ben") == "door_rights"
        bench.ask("ENROLL", 1, "Ben")
        assert on_the_wire(bench.wait(0)) == [("FAILED", "1", "door_rights", "Ben")]
        bench.ask("ENROLL", 1, "Ada")
        bench.wait(5)
        assert names(recognizer) == [("Ben", 1), ("Ada", 1)]
        assert gallery.rights(2).refusal(None) == "no_rights"


@pytest.mark.parametrize(
    ("words", "result"),
    [
        *((("RATE", hz), "bad_number") for hz in ("", "61", "-1", "2.5", "٣", "nan", " 5")),
        (("ENROLL", "x", "Bob"), "bad_number"),
        (("LIST", "9" * 300), "bad_number"),
        (("ENROLL", 1), "bad_name"),
        (("ENROLL", 1, "Bob\nSmith"), "bad_name"),
        (("ENROLL", 1, "x" * (limits.MAX_NAME_BYTES + 1)), "bad_name"),
        (("FORGET", "Ada", " Junior"), "bad_name"),
        (("FORGET",), "bad_name"),
        (("FORGET", "1"), "not_enrolled"),
    ],
)
def test_fc04_a_bad_command_is_refused_with_its_cause(bench, recognizer, words, result):
    recognizer.enroll("Ada", take(ADA))
    assert bench.result(*words) == result
    assert names(recognizer) == [("Ada", 1)]


def test_a_gallery_that_cannot_be_written_fails_the_command_and_not_the_run(bench, monkeypatch):
    def full(*_, **__):
        raise GalleryError("the disk is full")

    monkeypatch.setattr(Gallery, "_change", full)
    assert bench.result("FORGET", "Ada") == "failed"


def test_fc06_all_of_431_people_are_listed_at_once_or_by_the_page(bench, tmp_path):
    ids = [*range(1, 429), 65535, 65536, limits.MAX_PERSON_ID]
    with Gallery(tmp_path) as gallery:
        people = [(Entry(n, f"Zoë, {n}", bytes(32), 1), [b"crop"]) for n in ids]
        gallery.fill(gallery.roster(), people, ())
    due = [("PERSON", str(n), f"Zoë, {n}") for n in ids]
    assert on_the_wire(bench.ask("LIST", sequence=3)) == [*due, ("REPLY", "3", "LIST", "ok", "431")]
    paged = []
    while page := on_the_wire(bench.ask("LIST", paged[-1][1] if paged else 0, 100))[:-1]:
        paged += page
    assert paged == due


def test_fc19_no_command_upsets_the_robot_and_only_its_own_are_answered(bench):
    bench.show(visit(ADA, 2))
    fields = st.lists(st.text(max_size=8) | st.sampled_from(["0", "1", "Ada"]), max_size=3)
    kinds = st.sampled_from([*COMMANDS, "GRANT", "HELLO", "KEY", "REPLY", "SYNC", "POS"])

    @settings(max_examples=300)
    @given(st.builds(Message, kinds, st.integers(0, 99), fields.map(tuple)))
    def check(command):
        news = bench.ask(command.kind, *command.fields, sequence=command.sequence) + bench.wait(0)
        json.dumps(news, allow_nan=False)
        replies = [line for line in on_the_wire(news) if line[0] == "REPLY"]
        assert len(replies) == (command.kind in COMMANDS)

    check()
    assert len(bench.robot._obeyed) <= limits.MAX_QUEUED_COMMANDS


def test_the_documented_lines_and_tables_are_the_protocol():
    page = (ROOT / "docs/serial.md").read_text().partition("## Robot protocol")[2]
    shown = [
        f"{line}\r\n".encode() for line in re.findall(r"(?m)^(?:host|controller) +(\$.*)", page)
    ]
    assert [encode(message) for message in Decoder().feed(b"".join(shown))] == shown != []
    for event, (kind, facts) in LINES.items():
        fields = re.search(rf"(?m)^\| `{kind}` \| (.*?) \|.* `{event}` \|$", page)[1]
        due = facts.replace("person_id", "person").replace("report_hz", "rate")
        assert fields.split(", ") == due.split()
    assert all(f"`{kind}`" in page for kind in COMMANDS)
