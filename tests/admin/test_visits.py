"""Visits are kept only when asked for, and no longer than promised."""

import re
import sqlite3
from contextlib import closing

import pytest

from edge import limits
from edge.errors import VisitError
from edge.results import Track
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.visits import database
from firmware_host.visits.store import VisitStore
from tests.tools.people import ADA
from tests.tools.small_site import FakeMachine, enrol, run
from tests.tools.system import wait_for

TRACK = Track(1, None, 0.1, "unknown", (0, 0, 9, 9), 3, camera="front porch")
VIEW = b"a picture of a face" * 500


@pytest.fixture
def machine():
    with (machine := FakeMachine("2027-03-02T12:00Z")).installed():
        yield machine


@pytest.fixture
def store(tmp_path, machine):
    with AuditedGallery(tmp_path) as gallery:
        enrol(gallery, "Ada")
        (store := VisitStore(gallery)).keep_for(2)
        store.add(0, TRACK, [VIEW])
        yield store


def sealed_in(home):
    with closing(sqlite3.connect(home / "visits.db")) as db:
        return db.execute("SELECT views FROM visits").fetchone()[0][-200:-160]


def test_fc21_an_erasure_is_synced_so_that_no_power_cut_brings_a_visit_back(store, tmp_path):
    extra = 3  # SQLite's level that also syncs the journal's removal
    with database.transaction(tmp_path, write=True) as db:
        assert db.execute("PRAGMA synchronous").fetchone() == (extra,)


def test_a_visit_is_kept_once_turned_on_and_can_be_enrolled(box, owner):
    def visit():
        box.stage.show(ADA)
        wait_for(lambda: any(track.frames > 6 for track in box.service.view("front").tracks))
        box.stage.show()
        wait_for(lambda: not box.service.view("front").tracks)

    visit()
    assert not (box.home / "visits.db").exists() and owner.post("/visits", days=3).ok
    visit()
    wait_for(VisitStore(box.service.gallery).recent)  # Polling the page would meet its rate limit.
    path = re.search(r'href="(/visits/\w+)"', owner.get("/visits").text)[1]
    assert owner.get(f"{path}/0").body.startswith(b"\xff\xd8") and not owner.get(f"{path}/9").ok
    assert owner.post(path, name="Ada").ok
    box.stage.show(ADA)
    wait_for(lambda: [track.name for track in box.service.view("front").tracks] == ["Ada"])
    assert owner.post(f"{path}/erase").ok and not owner.get(f"{path}/0").ok
    assert owner.post("/visits", days=0).ok and not (box.home / "visits.db").exists()


def test_they_are_erased_when_the_page_is_turned_off(box):
    (store := VisitStore(box.service.gallery)).keep_for(1)
    store.add(0, TRACK, [VIEW])
    box.reload(box.config.read_text().partition("[admin]")[0])
    assert store.recent() == []


def test_nothing_is_stored_in_the_clear(tmp_path, store):
    (visit,) = store.recent()
    assert store.find(visit.id) == (visit, [VIEW])
    file = tmp_path / "visits.db"
    assert file.stat().st_mode & 0o777 == 0o600
    assert not re.search(b"porch|unknown|picture|YSBwaWN0dXJl", file.read_bytes())


@pytest.mark.parametrize("restart", [False, True])
def test_they_expire_and_are_overwritten(tmp_path, store, machine, restart):
    (visit,), sealed = store.recent(), sealed_in(tmp_path)
    go_to = machine.boot if restart else machine.wait_for
    go_to("2027-03-04T11:59Z")
    assert store.recent() == [visit] and sealed in (tmp_path / "visits.db").read_bytes()
    go_to("2027-03-04T12:01Z")
    with pytest.raises(VisitError, match="no longer kept"):
        store.find(visit.id)
    store.keep_for(7)
    assert store.recent() == [] and sealed not in (tmp_path / "visits.db").read_bytes()


def test_fc22_a_wrong_clock_keeps_none_longer(store, machine):
    machine.step("1970-01-01T00:00Z")
    store.add(0, TRACK, [VIEW])
    assert len(store.recent()) == 2
    machine.boot("1970-01-01T00:00Z")
    assert store.recent() == []


def test_fc07_removing_anyone_by_command_erases_them_and_any_under_way(tmp_path, store):
    sealed = sealed_in(tmp_path)
    assert run(tmp_path, "people", "remove", "Ada").status == 0
    assert sealed not in (tmp_path / "visits.db").read_bytes()
    store.add(0, TRACK, [VIEW])
    assert store.recent() == []
    store.add(store.removals(), TRACK, [VIEW])
    assert len(store.recent()) == 1


def test_the_oldest_make_room(tmp_path, store, monkeypatch):
    monkeypatch.setattr(limits, "MAX_KEPT_VISITS", 3)
    for number in range(20):
        store.add(0, TRACK, [VIEW, bytes([number])])
    assert [store.find(visit.id)[1][1][0] for visit in store.recent()] == [19, 18, 17]
    assert (tmp_path / "visits.db").stat().st_size < 8 * len(VIEW)


def test_fc21_a_damaged_file_is_erased_and_stops_no_removal(tmp_path, store):
    (tmp_path / "visits.db").write_bytes(b"noise" * 1000)
    assert run(tmp_path, "people", "remove", "Ada").status == 0
    assert not (tmp_path / "visits.db").exists() and store.recent() == [] and store.days == 0
