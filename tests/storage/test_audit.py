"""The audit log, and `facespan log`."""

import csv
import io
import random
import sqlite3
from collections import Counter
from contextlib import closing
from unittest import mock

import pytest

from edge import limits
from edge.door.cards import Card
from edge.door.messages import Grant, Happening, LinkEvent
from edge.door.schedule import ALWAYS
from edge.errors import AuditError, GalleryError, UsageError
from edge.gallery.gallery import Gallery
from edge.synthetic.people import DISTINCT
from edge.synthetic.scene import Figure, render
from facespan.recognizer import Recognizer
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.audit.log import AuditLog
from firmware_host.pacing import Budget
from tests.tools.command import facespan
from tests.tools.small_site import FakeMachine, enrol, logged, run
from tests.tools.system import wait_for

CARD = Card(26, 12, 3456)


@pytest.fixture
def machine():
    with (machine := FakeMachine()).installed():
        yield machine


@pytest.fixture
def home(tmp_path, machine):
    with AuditedGallery(tmp_path / "home") as gallery:
        enrol(gallery, "Ada", "Bob")
        gallery.set_zone("Europe/Berlin")
    return gallery.home


def kinds(home):
    return [record.kind for record in logged(home)]


def connect(home):
    return closing(sqlite3.connect(home / "audit.db", isolation_level=None))


def test_changes_through_the_recognizer_are_logged(tmp_path):
    frames = [render([Figure(DISTINCT[0], turn_deg=turn)]) for turn in (-10, 0, 10)]
    with Recognizer(tmp_path) as recognizer:
        assert recognizer.enroll("Ada", frames).enrolled
        recognizer.rename("Ada", "Eve")
        assert logged(tmp_path)[-1].detail == "was Ada"
        recognizer.remove("Eve")
    assert kinds(tmp_path) == ["enrolled", "renamed", "removed"]


def test_every_happening_is_kept_without_its_pin_and_a_panel_is_only_sent_a_card(home):
    with AuditLog(home) as log:
        for happening in Happening:
            log.event(LinkEvent("osdp", happening, 0.0, grant=Grant(1, CARD, 1.0), pin="975310"))
        with pytest.raises(UsageError, match="granted"):
            log.record("granted", "")
    assert kinds(home)[3:] == ["started", *Happening, "stopped"]
    assert "975310" not in repr(logged(home))
    assert b"3456" not in (home / "audit.db").read_bytes()
    assert (home / "audit.db").stat().st_mode & 0o777 == 0o600
    line = run(home, "log", "--kind", "card_sent").out
    assert "Ada card sent to the panel" in line and "grant" not in line


def test_why_was_she_refused_on_tuesday(home, machine):
    run(home, "rights", "give", "Ada", "--schedule", "mon-fri 08:00-18:00")
    with AuditLog(home) as log:
        machine.wait_for("2027-03-02T23:30+01:00")
        log.record("refused", "not_allowed_now", person_id=1, score=0.91)
        log.record("refused", "unknown")
        log.record("refused", "spoof", person_id=2)
        machine.wait_for("2027-03-03T00:30+01:00")  # still Tuesday in UTC
        log.record("refused", "too_slow", person_id=1)
    run(home, "rights", "give", "Ada", "--schedule", "always")
    machine.wait_for("2027-03-05T09:00+01:00")
    ask = ("log", "--person", "Ada", "--kind", "refused")
    status, out, err = run(home, *ask, "--on", "Tuesday")
    assert (status, out) == (
        0,
        "Tue 2027-03-02 23:30:00  Ada refused: outside their schedule [not_allowed_now] "
        "(score 0.91); rights then: mon-fri 08:00-18:00\n",
    )
    assert err.startswith("1 more refusal named nobody")
    assert run(home, *ask, "--on", "thu").out == "No such record on Thu 2027-03-04.\n"
    since = run(home, *ask, "--since", "2027-03-02 23:45", "--until", "yesterday", "--json")
    assert [record["reason"] for record in since.records] == ["too_slow"]
    assert run(home, "log", "--reason", "spoof", "--json").records[0]["name"] == "Bob"
    for wrong in ("--on 03/02/2027", "--on someday", "--since today --until mon", "--kind x"):
        assert run(home, "log", *wrong.split()).status == 2


def test_the_export_is_whole_and_runs_no_formula(home, monkeypatch):
    run(home, "people", "rename", "Ada", '=HYPERLINK("x");@Zoë')
    with AuditLog(home) as log:
        for number in range(60):
            log.record(
                "allowed", "card", person_id=1, camera="-1", detail=f"+{number}\n", card=CARD
            )
    monkeypatch.setattr("firmware_host.audit.store._PAGE_RECORDS", 7)
    assert len(run(home, "log").out.splitlines()) == 51
    assert [r["detail"] for r in run(home, "log", "--json").records][5:-1] == [
        f"+{number}\n" for number in range(60)
    ]
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    text = facespan(home, "log", "--csv", "--kind", "grants").out
    rows = list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))
    assert len(rows) == 60 and rows[0]["time"] == "2027-03-02T10:00:00+01:00"
    assert [rows[0][key] for key in ("name", "camera", "detail", "card_number")] == [
        *("'=HYPERLINK(\"x\");'@Zoë", "'-1", "'+0\\n", "3456")
    ]


def test_fc22_the_log_keeps_its_order_and_marks_doubtful_times(home, machine):
    machine.boot("1970-01-01T00:00Z")
    steps = [
        ("2027-03-03T00:00Z", True),
        ("2040-01-01T00:00Z", False),
        ("2025-01-01T00:00Z", False),
    ]
    with AuditLog(home) as log:
        log.record("allowed", "0")
        for number, (to, synchronised) in enumerate(steps, 1):
            machine.step(to, synchronised=synchronised)
            log.record("allowed", str(number))
        run(home, "people", "rename", "Ada", "Eve")  # reaches the disk before those
    records = run(home, "log", "--kind", "allowed", "--kind", "renamed", "--json").records
    assert [(r["reason"], r["time"][:4], bool(r["time_doubt"])) for r in records] == [
        *(("0", "1970", True), ("1", "2027", False), ("2", "2040", True), ("3", "2025", True)),
        ("", "2025", True),
    ]
    assert kinds(home)[:3] == ["enrolled", "enrolled", "clock"]  # 2040 aged nothing
    assert "01:00:00? allowed" in run(home, "log").out
    assert "3 more records may" in run(home, "log", "--kind", "allowed", "--on", "2027-03-03").err


def test_a_flood_pushes_out_only_refusals_and_what_is_lost_is_counted(home, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LOG_RECORDS", 20)
    monkeypatch.setattr(limits, "MAX_QUEUED_RECORDS", 30)
    monkeypatch.setattr("firmware_host.audit.log._TICK_S", 1000)
    sizes = []
    with AuditLog(home) as log:
        for _ in range(8):
            for _ in range(100):
                log.record("refused", "unknown", detail="x" * 10_000)
            log.record("allowed", "challenge", person_id=1)
            log.record("door_forced", "serial")
            log.flush()
            sizes.append((home / "audit.db").stat().st_size)
    counts = Counter(kinds(home))
    assert [counts[k] for k in ("enrolled", "allowed", "door_forced", "refused")] == [2, 8, 8, 19]
    assert [r.detail for r in logged(home) if r.kind == "lost"] == ["70 records"]
    assert max(sizes) <= 1.3 * sizes[1]


def test_old_records_go_but_a_doubtful_time_is_not_taken_for_an_age(home, machine):
    machine.boot("1970-01-01T00:00Z")
    AuditLog(home).close()
    machine.boot("2028-06-01T00:00Z", synchronised=True)
    AuditLog(home).close()
    assert [bool(r.doubt) for r in logged(home)] == [True, True, False, False]
    machine.wait_for("2029-08-01T00:00Z")
    AuditLog(home).close()
    assert kinds(home) == ["started", "stopped"]


def test_writes_are_rationed_after_a_burst():
    budget = Budget(30, 60.0)
    writes = [tick / 2 for tick in range(2 * 86400) if budget.spend(tick / 2)]
    assert writes[29] == 14.5 and len(writes) == 30 + 1439


def test_recording_does_not_wait_for_a_locked_log_and_is_written_later(home):
    with AuditLog(home) as log:
        with connect(home) as db:
            db.execute("BEGIN EXCLUSIVE")
            log.record("allowed", "first")
            wait_for(log._write_turn.locked)  # the writer is stuck on the file
            log.record("allowed", "second")
            assert log.clock.now() and log.fault is None
        wait_for(lambda: kinds(home).count("allowed") == 2)


def test_fc07_erasing_takes_names_and_cards_out_of_the_log(home):
    later = Card(26, 12, 777)
    with AuditLog(home) as log:
        log.record("card_read", "serial", card=CARD)  # how an installer learns its number
        log.record("card_read", "serial", card=Card(26, 1, 1))
        run(home, "rights", "give", "Ada", "--card", CARD, "--consent", "2026-12-24")
        run(home, "rights", "set", "Ada", "--card", later)
        run(home, "people", "rename", "Ada", "Eve")
        log.record("refused", "not_card_holder", person_id=2, card=later, detail="stays")
        log.flush()
        with connect(home) as db:
            theirs = db.execute("SELECT sealed FROM records WHERE person_id = 1").fetchall()
        with log._write_turn:  # These are still in the queue when she is erased.
            log.record("card_sent", "osdp", person_id=1, card=later)
            log.record("card_read", "serial", card=later)
            assert run(home, "people", "remove", "Eve").status == 0
    records = run(home, "log", "--json").records
    assert {r["card_number"] for r in records} == {None, 1}
    assert {r["name"] for r in records} == {None, "Bob"}
    assert {r["detail"] for r in records if r["person_id"]} == {"", "take 1", "stays"}
    assert "(removed, id 1) card sent" in run(home, "log", "--id", "1").out
    left = b"".join(path.read_bytes() for path in home.iterdir())
    assert len(theirs) == 4 and not any(sealed[12:40] in left for (sealed,) in theirs)


@pytest.mark.parametrize(
    "step", ["firmware_host.audit.store._prune", "edge.gallery.changes.forget"]
)
def test_fc21_a_change_cut_off_on_its_way_to_the_log_arrives_once(home, step):
    effects = [GalleryError("power cut")] if "prune" in step else [None, GalleryError("power cut")]
    with mock.patch(step, side_effect=effects):
        assert run(home, "people", "remove", "Bob").status == 0
    assert [r["kind"] for r in run(home, "log", "--json").records][3:] == ["removed"]


@pytest.mark.parametrize("harm", [b"", b"noise" * 1000, None])
def test_fc21_a_broken_log_is_reported_stops_no_removal_and_can_be_replaced(home, harm, caplog):
    path = home / "audit.db"
    if harm is None:
        AuditLog(home.with_name("other")).close()
    path.write_bytes((home.with_name("other") / path.name).read_bytes() if harm is None else harm)
    with AuditLog(home) as log:
        assert "move it away" in log.fault
        log.record("allowed", "challenge", person_id=1)
        assert run(home, "people", "remove", "Bob").status == 0
        assert "not in the log yet" in caplog.text
        assert run(home, "log").status == 1
        path.unlink()
        log.flush()
        assert log.fault is None
    assert kinds(home) == ["started", "allowed", "removed", "stopped"]


def test_fc21_a_flipped_byte_never_alters_a_record_or_crashes(home):
    with AuditLog(home) as log:
        for _ in range(5):
            log.record("allowed", "challenge", person_id=1, card=CARD)
    good, records, noticed = (home / "audit.db").read_bytes(), set(logged(home)), 0
    chance = random.Random(21)
    with Gallery(home) as gallery:
        gallery.set_rights({1: {"schedule": ALWAYS}})
    for at in chance.sample([at for at, byte in enumerate(good) if byte], 150):
        flipped = bytes([good[at] ^ 1 << chance.randrange(8)])
        (home / "audit.db").write_bytes(good[:at] + flipped + good[at + 1 :])
        try:
            strange = {record.kind for record in set(logged(home)) - records}
        except AuditError:
            strange = {"damaged"}
        assert strange <= {"damaged"}
        noticed += bool(strange)
        if at % 3 == 0:
            AuditLog(home).close()
    assert noticed > 50
