"""Backup and restore, and the gallery's key as a systemd credential."""

import os
import random
import shutil
import sqlite3
import subprocess
from contextlib import closing
from itertools import count
from unittest import mock

import pytest

from edge import limits
from edge.door.cards import Card
from edge.door.schedule import ALWAYS
from edge.errors import BackupError, GalleryError
from edge.gallery.gallery import Gallery
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.backup.restore import restore
from tests.tools.command import command
from tests.tools.faults import disk_full_after
from tests.tools.small_site import FakeMachine, enrol, logged, run

PASSPHRASE = "four words for Zoë"
CARD = Card(26, 12, 3456)


@pytest.fixture(autouse=True)
def quick(request, monkeypatch):
    if "real" not in request.node.name:
        monkeypatch.setattr("firmware_host.backup.archive._SCRYPT_COST", 2)
    with FakeMachine().installed():
        yield


@pytest.fixture
def home(tmp_path):
    with AuditedGallery(tmp_path / "home") as gallery:
        enrol(gallery, "Ada", "Bobby", "Cy")
        gallery.set_zone("Europe/Berlin")
        gallery.set_rights({who: {"schedule": ALWAYS} for who in (1, 2, 3)})
        gallery.set_rights({"Ada": {"card": CARD, "pin": gallery.pin_digest("123456")}})
    (gallery.home / "keys").mkdir()
    (gallery.home / "keys/serial.key").write_text("first key")
    return gallery.home


@pytest.fixture
def new(tmp_path):
    return tmp_path / "new"


@pytest.fixture
def saved(home):
    return save(home, "saved")


def save(home, name):
    assert run(home, "backup", home.with_name(name), typed=PASSPHRASE).status == 0
    return home.with_name(name)


def load(home, path):
    return run(home, "restore", path, typed=PASSPHRASE)


def refusals(home):
    with Gallery(home) as gallery:
        return {p.name: gallery.rights(p.id).refusal(None) for p in gallery.people()}


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def test_a_real_backup_moves_the_whole_box_and_holds_grants(home, new):
    def piped(home, action, text):
        words = command(home, action, home.with_name("saved"))
        return subprocess.run(words, input=text.encode(), capture_output=True, check=True)

    piped(home, "backup", PASSPHRASE + "\n")
    saved = home.with_name("saved")
    assert not any(word in saved.read_bytes() for word in (b"Bobby", b"IHDR", b"serial"))
    shown = piped(new, "restore", "\ufeff" + PASSPHRASE.replace("ë", "e\u0308") + "\r\n")
    assert b"backup of" in shown.stdout and b"Bobby: always" in shown.stdout
    assert b"rights release" in shown.stderr
    assert set(refusals(new).values()) == {"grants_held"}
    run(new, "rights", "release")
    assert refusals(new) == {"Ada": None, "Bobby": None, "Cy": None}
    with Gallery(new) as gallery:
        assert gallery.holder(CARD).name == gallery.holder("123456").name == "Ada"
        assert gallery.crops(2)[0].image[0, 0] == 5 and gallery.zone().key == "Europe/Berlin"
    assert logged(new)[:-2] == logged(home)[:-1]
    assert [r.kind for r in (logged(home)[-1], *logged(new)[-2:])] == [
        "backup",
        "restore",
        "released",
    ]
    assert (new / "keys/serial.key").read_text() == "first key"
    assert {path.stat().st_mode & 0o077 for path in (saved, new, *new.rglob("*"))} == {0}


def test_fc06_ids_are_not_reused_across_a_restore(home, saved, new):
    with AuditedGallery(home) as gallery:
        used = enrol(gallery, "Di")[0].id
        gallery.remove("Di")
    assert "2027-03-02 09:00 UTC" in load(new, saved).out
    load(home, saved)
    with Gallery(home) as old_box, Gallery(new) as new_box:
        assert enrol(old_box, "Eve")[0].id == used + 1
        assert enrol(new_box, "Eve")[0].id == used + limits.RESTORE_ID_GAP


def test_fc07_on_its_own_box_a_restore_undoes_no_revocation_and_loses_nobody(home, saved):
    run(home, "people", "remove", "Ada")
    run(home, "rights", "withdraw", "Bobby")
    with AuditedGallery(home) as gallery:
        enrol(gallery, "Ada", "Cy")
    (home / "keys/serial.key").write_text("paired again")
    before = logged(home)
    status, out, err = load(home, saved)
    assert status == 0 and "removed: 1" in out and "keeps its own serial.key" in err
    assert refusals(home) == {"Bobby": "no_rights", "Cy": None, "Ada": "no_rights"}
    with Gallery(home) as gallery:
        assert [(p.id, p.crops) for p in gallery.people()] == [(2, 1), (3, 2), (4, 1)]
    assert [r.token for r in logged(home)[:-1]] == [r.token for r in before]
    assert {r.card for r in logged(home)} == {""}
    assert (home / "keys/serial.key").read_text() == "paired again"


@pytest.mark.parametrize(
    "harm", ["noise", "gallery.db", "gallery.key", "gallery.db gallery.key", "audit.db", "old copy"]
)
def test_fc21_a_restore_after_damage_revives_nobody(home, saved, harm):
    old_copy = (home / "gallery.db").read_bytes()
    run(home, "people", "remove", "Ada")
    run(home, "rights", "give", "Bobby", "--until", "2027-01-01")
    if harm in ("noise", "old copy"):
        (home / "gallery.db").write_bytes(old_copy if harm == "old copy" else b"noise" * 9000)
    for name in harm.split():
        (home / name).unlink(missing_ok=True)
    for _ in range(2):
        assert load(home, saved).status == 0
    assert (home / "replaced").exists() == (harm in ("noise", "gallery.db", "gallery.key"))
    assert (refusals(home)["Cy"] is None) == (harm in ("audit.db", "old copy"))
    run(home, "rights", "release")
    bobby = "clock_untrusted" if harm == "audit.db" else "no_rights"
    assert refusals(home) == {"Bobby": bobby, "Cy": None}
    assert {r.card for r in logged(home)} == {""} and not (home / "replaced").exists()


def test_fc21_a_restore_mends_a_damaged_crop_and_log(home, saved):
    with closing(sqlite3.connect(home / "gallery.db", isolation_level=None)) as db:
        db.execute("UPDATE crops SET sealed = zeroblob(99) WHERE id = 2")
    assert run(home, "backup", home.with_name("bad"), typed=PASSPHRASE).status == 1
    (home / "audit.db").write_text("noise")
    run(home, "people", "remove", "Cy")
    assert "audit.db" in load(home, saved).err
    assert refusals(home) == {"Ada": None, "Bobby": None}
    assert [record.kind for record in logged(home)[-2:]] == ["removed", "restore"]


def test_moving_back_keeps_what_either_box_revoked(home, saved, new):
    load(new, saved)
    with AuditedGallery(new) as gallery:
        gallery.remove("Cy")
        enrol(gallery, "Di", "Eve")
        gallery.set_rights({"Ada": {"schedule": None}, "Bobby": {"card": Card(26, 1, 1)}})
        gallery.set_rights({"Di": {"schedule": ALWAYS}})
        gallery.set_rights({"Eve": {"schedule": ALWAYS, "card": Card(26, 2, 2)}})
    with AuditedGallery(home) as gallery:
        enrol(gallery, "Flo", "Di")
        gallery.set_rights({"Bobby": {"schedule": None}})
        gallery.set_rights({"Flo": {"schedule": ALWAYS, "card": Card(26, 2, 2)}})
    later = save(new, "later")
    assert "different people named 'Di'" in load(home, later).err
    run(home, "people", "remove", "Di")
    assert "rights release" in load(home, later).err
    run(home, "rights", "release")
    allowed = {name: refusal is None for name, refusal in refusals(home).items()}
    assert allowed == {"Ada": False, "Bobby": False, "Flo": True, "Di": True, "Eve": False}


def test_a_restore_does_not_lift_a_hold(home, saved):
    with AuditedGallery(home) as gallery:
        gallery.hold_grants("tamper")
    load(home, saved)
    assert set(refusals(home).values()) == {"grants_held"}


def test_a_restore_is_refused_in_a_home_that_is_in_use_or_anothers(home, saved, new):
    with Gallery(home):
        assert "stop `facespan run`" in load(home, saved).err
    with AuditedGallery(new) as gallery:
        enrol(gallery, "Zed")
    before = files(new)
    assert "another box" in load(new, saved).err and files(new) == before
    run(new, "people", "remove", "Zed")
    assert load(new, saved).status == 0 and "Zed" not in run(new, "log").out


def test_a_cloned_box_that_gave_an_id_to_someone_else_is_refused(home, new):
    shutil.copytree(home, new)
    for box, name in ((home, "Di"), (new, "Eve")):
        with AuditedGallery(box) as gallery:
            enrol(gallery, name)
    assert "id 4 to different people" in load(home, save(new, "clone")).err


def test_a_refused_backup_leaves_no_file_and_replaces_none(home, saved, new):
    good, path = saved.read_bytes(), home.with_name("next")
    for box, file, typed, cause in [
        (home, saved, PASSPHRASE, "exists already"),
        (home, path, "short", "12 characters"),
        (home, path, "", "no passphrase"),
        (home, path, "x" * 5000, "over 1024"),
        (home, path / "below", PASSPHRASE, "No such file"),
        (new, path, PASSPHRASE, "no gallery"),
    ]:
        assert cause in run(box, "backup", file, typed=typed).err
    with disk_full_after(0):
        assert "No space" in run(home, "backup", path, typed=PASSPHRASE).err

    def remove_meanwhile(*_):
        run(home, "people", "remove", "Cy")

    with mock.patch("firmware_host.backup.make._add_log", remove_meanwhile):
        assert "changed during" in run(home, "backup", path, typed=PASSPHRASE).err
    assert sorted(home.parent.iterdir()) == [home, saved] and saved.read_bytes() == good


def test_fc21_a_wrong_passphrase_or_damaged_backup_changes_nothing(home, saved):
    good, before, chance = saved.read_bytes(), files(home), random.Random(21)
    assert "wrong passphrase" in run(home, "restore", saved, typed="not the right one").err
    for at in (0, 16, 20, 34, *chance.sample(range(len(good)), 8), len(good) - 1):
        for bad in (good[:at], good[:at] + bytes([good[at] ^ 16]) + good[at + 1 :]):
            saved.write_bytes(bad)
            with pytest.raises(BackupError, match=r"damaged|not a facespan|later"):
                restore(home, saved, PASSPHRASE)
    assert files(home) == before


def test_fc21_a_restore_interrupted_at_any_step_leaves_the_old_or_the_new_box(saved, new):
    outcomes = []
    for steps in count():
        shutil.rmtree(new, ignore_errors=True)
        Gallery(new).close()
        with disk_full_after(steps):
            status = load(new, saved).status
        outcomes.append((len(refusals(new)), len(logged(new)), (new / "keys/serial.key").exists()))
        if status == 0:
            break
    assert set(outcomes) == {(0, 0, False), (3, 9, True)} and outcomes.count(outcomes[-1]) > 3


@pytest.fixture
def credential(tmp_path, monkeypatch):
    (tmp_path / "credentials").mkdir()
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path / "credentials"))
    return tmp_path / "credentials/gallery.key"


def test_the_key_can_move_into_a_credential(home, saved, credential, monkeypatch):
    (home / "gallery.key").rename(credential)
    assert len(refusals(home)) == 3 and load(home, saved).status == 0
    assert not any(credential.read_bytes() in data for data in files(home).values())
    monkeypatch.delenv("CREDENTIALS_DIRECTORY")
    before = files(home)
    for outcome in (run(home, "people"), load(home, saved)):
        assert outcome.status == 1 and "is a systemd credential" in outcome.err
    assert files(home) == before


def test_a_new_box_can_start_with_a_credential(saved, new, credential):
    credential.write_text("too short")
    assert "32 bytes" in load(new, saved).err
    credential.write_bytes(os.urandom(32))
    assert load(new, saved).status == 0 and len(refusals(new)) == 3
    assert not (new / "gallery.key").exists()
    (new / "gallery.db").unlink()
    with pytest.raises(GalleryError, match="missing"):
        Gallery(new)
