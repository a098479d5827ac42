"""What the owner does on the page, against the running service."""

import base64
import csv
import html
import io
import re
import time
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from edge import limits
from edge.door.rights import Rights
from edge.door.schedule import ALWAYS
from edge.errors import SourceError, UsageError
from edge.synthetic.scene import Figure
from firmware_host.admin.views import enrol as enrol_views
from firmware_host.admin.views.people import _form_of
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.audit.records import Record
from firmware_host.audit.search import Search
from firmware_host.audit.store import Store
from firmware_host.clock import WallClock
from firmware_host.rights.changes import read_fields
from firmware_host.sources.photos import decode_photo
from tests.admin.tools import PASSWORD, Box
from tests.tools.people import ADA, BEN, frame, take
from tests.tools.small_site import FakeMachine, logged, run
from tests.tools.system import wait_for
from tests.tools.uno import Pin


def saved(image, kind="JPEG", **options):
    photo = image if isinstance(image, Image.Image) else Image.fromarray(image[..., ::-1])
    photo.save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


def rights_form(owner, **changes):
    """The fields as the page has them, and then as changed."""
    page = owner.get("/people/1").text
    inputs = re.findall(r'<input (?:type="(?:hidden|date|time)" )?name="(\w+)" value="(.*?)"', page)
    access = re.search(r'value="(\w+)" checked', page)[1]
    return {**dict(inputs), "access": access, "pin": "", **changes}


def names(box):
    return [person.name for person in box.service.gallery.people()]


def test_enrolling_at_the_camera_names_them_live_and_gives_no_rights(box, owner, monkeypatch):
    monkeypatch.setattr(enrol_views, "STEPS", [("Look", 1.5)])
    assert "No face was found" in owner.post("/enrol", name="Ada", camera="front").error
    box.stage.show(ADA)
    wait_for(lambda: box.service.view("front").tracks)  # The page limits how often it is asked.
    assert owner.get("/frame", camera="front").json["faces"]
    assert owner.post("/enrol", name="Ada", camera="front").ok and "No entry" in owner.page.text
    wait_for(lambda: [track.name for track in box.service.view("front").tracks] == ["Ada"])
    assert '"name": "Ada"' in owner.get("/frame", camera="front").text
    view = owner.get("/frame", camera="front").json
    assert decode_photo(base64.b64decode(view["picture"])).shape == (240, 320, 3)
    x, _, width, _ = view["faces"][0]["box"]
    assert x + width / 2 == pytest.approx(0.5, abs=0.08)
    assert decode_photo(owner.get("/people/1/face").body).shape == (160, 160, 3)
    assert [r.via for r in logged(box.home) if r.kind == "enrolled"] == ["admin_page"]


def test_closing_the_page_cancels_an_enrolment_which_held_up_no_other(box, owner):
    box.stage.show(ADA)
    with closing(owner.connect()) as posing:
        posing.request("POST", "/enrol", b"name=Ada&camera=front", owner.headers())
        wait_for(lambda: owner.upload("Ben", {}).status == 409)
        assert owner.get("/people").ok
    wait_for(lambda: owner.upload("Ben", {}).status == 400)
    assert names(box) == []


def test_fc01_fc02_uploads_are_read_as_files_are(box, owner):
    first, second, third = (Image.fromarray(image[..., ::-1]) for image in take(ADA))
    (exif := Image.Exif())[0x112] = 6
    photos = {
        "sideways.jpg": saved(first.transpose(Image.Transpose.ROTATE_90), exif=exif),
        "16 bits.png": saved(Image.fromarray(np.uint16(second.convert("L")) * 257), "PNG"),
        "李.png": saved(third.convert("RGBA"), "PNG"),
    }
    for data, cause in (
        (b"", "not a photo"),
        (photos["sideways.jpg"][:2000], "cut off"),
        (b"\0\0\0\x18ftypheic" + bytes(40), "HEIC"),
    ):
        error = owner.upload("Ada", {**photos, "bad\n.jpg": data}).error
        assert error.startswith("bad\\n.jpg: ") and cause in error and names(box) == []
    assert owner.upload("Ada", photos).ok and "kept 3 of 3" in owner.page.text


def test_fc03_two_faces_need_a_choice(box, owner):
    photo = {"both.jpg": saved(frame(Figure(ADA, x=80, width=80), Figure(BEN, x=230, width=90)))}
    assert "counting from the left" in owner.upload("Ada", photo).error
    assert owner.upload("Ada", photo, face="1").ok


def test_a_large_photo_is_decoded_small_or_refused():
    photo = Image.fromarray(frame(ADA)).resize((1283, 961))
    assert decode_photo(saved(photo), most_pixels=80_000).shape == (241, 321, 3)
    assert decode_photo(saved(photo), most_pixels=1_300_000).shape == (961, 1283, 3)
    for data in saved(photo, "PNG"), saved(photo, progressive=True):
        with pytest.raises(SourceError, match="too large in this format"):
            decode_photo(data, most_pixels=80_000)


def test_rights_are_given_changed_and_withdrawn(box, owner):
    box.enrol("Ada", ADA)
    gallery, hours = box.service.gallery, {"access": "schedule", "schedule": "mon-fri 8am-6pm"}
    for wrong, cause in (
        (hours, "set it first, under Box"),
        ({"access": "schedule"}, "Write the hours"),
        ({"access": "always", "until_time": "17:00"}, "needs a day"),
        ({"access": "always", "card": "3456"}, "BITS:FACILITY:NUMBER"),
        ({"access": "always", "pin": "12"}, "6 to 12 digits"),
    ):
        assert cause in owner.post("/people/1", **rights_form(owner, **wrong)).error
    assert "lacks its field" in owner.post("/people/1", access="always").error
    assert gallery.rights(1).schedule is None and owner.post("/zone", zone="Europe/Berlin").ok
    form = rights_form(owner, **hours, until="2099-03-31", card="26:12:3456", pin="246810")
    assert owner.post("/people/1", **form).ok and gallery.holder("246810").name == "Ada"
    given_rights, stale = gallery.rights(1), rights_form(owner)
    assert given_rights.times() == "mon-fri 08:00-18:00, until 2099-04-01 00:00"
    assert owner.post("/people/1", **stale).ok and gallery.rights(1) == given_rights

    run(box.home, "rights", "withdraw", "Ada")
    assert "have changed since" in owner.post("/people/1", **stale).error
    assert gallery.rights(1).schedule is None
    run(box.home, "rights", "give", "Ada")
    assert owner.post("/people/1", **{**stale, "access": "none"}).ok
    assert gallery.rights(1).schedule is None and gallery.rights(1).card == given_rights.card
    changes = [(r.reason, r.via) for r in logged(box.home) if r.kind == "rights"]
    page = "admin_page"
    assert changes == [("given", page), ("withdrawn", ""), ("given", ""), ("withdrawn", page)]

    gallery.hold_grants("tamper")
    assert "Nobody is let in" in owner.get("/people").text and not owner.post("/release").ok
    assert owner.post("/release", sure="on").ok and not gallery.grants_held()


@given(st.datetimes(datetime(1972, 1, 1), datetime(9000, 1, 1)), st.sampled_from([1, 60, 86400]))
def test_a_form_sent_back_unchanged_keeps_its_dates(when, step_s):
    seconds = when.replace(tzinfo=UTC).timestamp() // step_s * step_s
    when = datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)
    for name in "from", "until":
        form = _form_of(Rights(ALWAYS, **{f"valid_{name}": when}))
        assert read_fields({name: f"{form[name]} {form[name + '_time']}"}) == {
            f"valid_{name}": when
        }


def test_fc04_fc07_names_stay_text_and_go_with_their_person(box, owner):
    box.enrol("Ada", ADA)
    name = """=1+1 <b a="'">{{ 2 }}&李"""
    assert "cannot be displayed" in owner.post("/people/1/rename", name="a\nb").error
    assert owner.post("/people/1/rename", name=name).ok and names(box) == [name]
    for path, query in (
        *((path, {}) for path in ("/people", "/people/1", "/log")),
        ("/people", {"find": name}),
        ("/enrol", {"name": name}),
        ("/log", {"person": name}),
    ):
        page = owner.get(path, **query).text
        assert "<b a" not in page and html.escape(name) in page
    assert "<b a" not in owner.get("/log", person=name + "!").text
    export = owner.get("/log.csv", person=name)
    assert re.fullmatch(r'attachment; filename="[\w.-]+"', export.headers["Content-Disposition"])
    assert {row["name"] for row in csv.DictReader(io.StringIO(export.text))} == {f"'{name}"}
    assert not owner.post("/people/1/remove").ok and names(box) == [name]
    assert owner.post("/people/1/remove", sure="on").ok and owner.get("/people/1").status == 404
    log = owner.get("/log").text
    assert "removed (from the admin page)" in log and "李" not in log and "Ada" not in log


def test_nonsense_gets_a_reason_and_no_crash(box, owner, caplog):
    for answer in (
        *(owner.get("/log", before=text) for text in ("x", "1 y z", f"{'9' * 30} 1 z")),
        *(owner.get("/log", day=text) for text in ("soon", "0001-01-01")),
        owner.get("/log", pool="none"),
        owner.get("/people", **{"from": "-1"}),
        owner.get("/frame", camera="back"),
        owner.get("/backup"),
        owner.get("/visits/" + "0" * 16),
        owner.get("/people?find=%ff"),
        owner.send("POST", "/zone", b"zone=%ff"),
        owner.post("/zone", zone="../a\0/b"),
        *(owner.post("/time", now_ms=text) for text in ("nan", "1", "9" * 15)),
        owner.post("/visits", days="8"),
        owner.post("/enrol/photos", name="A", face="", files=1, file0="a", size0=5),
    ):
        assert answer.status == 400, answer.text
    assert caplog.text == ""


def write_records(gallery, count, doubt=None):
    now = gallery.clock.read()
    records = [
        Record(kind, "spoof", at / 1000, now.time_s, doubt, detail=f"#{at}#")
        for at in range(count)
        for kind in ["refused" if at % 3 else "allowed"]
    ]
    Store(gallery).write(records, now)


def test_the_log_is_paged_with_reasons_and_misses_nothing(box, owner):
    write_records(box.service.gallery, 150)
    for pool, expected in ("", range(150)), ("grants", range(0, 150, 3)):
        path, seen = f"/log?pool={pool}", []
        while path:
            page = owner.get(path)
            assert len(re.findall("<time>", page.text)) <= 50
            seen += map(int, re.findall(r"#(\d+)#", page.text))
            path = page.link("Older records")
        assert seen == list(reversed(expected))
    assert "it looked like a print or a screen" in owner.get("/log", pool="refusals").text


def test_one_page_of_the_log_does_bounded_work(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LOG_RECORDS_A_SEARCH", 40)
    with AuditedGallery(tmp_path) as gallery:
        write_records(gallery, 100, doubt="stepped")
        search, place, pages = Search(gallery, days={"on": "2024-01-01"}), None, 1
        while place := search.page(5, place)[1]:
            pages += 1
        assert (pages, search.counts["doubtful"]) == (3, 100)


def test_a_backup_needs_the_password_and_room_and_leaves_no_file(box, owner, tmp_path, monkeypatch):
    box.enrol("Ada", ADA)
    secret = {"new": "four words at random", "again": "four words at random"}
    assert owner.post("/backup", password="wrong", **secret).status == 403
    with monkeypatch.context() as patch:
        patch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1 << 20))
        assert "MiB free" in owner.post("/backup", password=PASSWORD, **secret).error
    assert owner.post("/backup", password=PASSWORD, **secret).ok
    assert [file.name for file in box.home.glob("admin/*")] == ["password.json"]
    (file := tmp_path / "saved").write_bytes(owner.get("/backup").body)
    assert "Ada" in run(tmp_path / "new", "restore", file, typed=secret["new"]).out
    assert owner.post("/people/1/remove", sure="on").ok and not owner.get("/backup").ok


def test_the_output_is_tested_once_and_only_when_confirmed(uno, stage, monkeypatch):
    top = f'mode = "door"\n[serial]\nport = "{uno.path}"'
    with Box(uno.home, stage, top=top).running() as box:
        owner = box.owner()
        wait_for(lambda: box.service.health().ok)
        assert not owner.post("/test", sure="on").ok
        assert "really unlocks" in owner.get("/test").text and not owner.post("/test").ok
        with monkeypatch.context() as patch:
            patch.setattr(limits, "TEST_CONFIRMED_S", 0.0)
            assert owner.get("/test").ok and "too long" in owner.post("/test", sure="on").error
        box.service.gallery.hold_grants("tamper")
        assert owner.get("/test").ok and not owner.post("/test", sure="on").ok
        assert uno.rises(Pin.STRIKE) == []
        box.service.gallery.release_grants()
        assert owner.get("/test").ok and owner.post("/test", sure="on").ok
        assert "the serial link confirmed it" in owner.page.text
        assert not owner.post("/test", sure="on").ok
        assert len(wait_for(lambda: uno.rises(Pin.STRIKE))) == 1
    tests = [(r.reason, r.via) for r in logged(box.home) if r.kind == "tested"]
    assert tests == [(reason, "admin_page") for reason in ("", "not done", "")]


def test_fc22_setting_the_time_lets_timed_rights_work_in_every_process(tmp_path, stage):
    machine = FakeMachine("1970-01-01T00:00Z", synchronised=False)
    with machine.installed(), Box(tmp_path / "home", stage).running() as box:
        owner, doors = box.owner(), WallClock(box.home)
        box.enrol("Ada", ADA)
        run(box.home, "clock", "zone", "UTC")
        run(box.home, "rights", "give", "Ada", "--schedule", "tue 09:00-10:00")
        assert "Not trusted" in owner.get("/box").text
        for hour, state in (9, "Allowed now"), (8, "Not now"):
            right = datetime(2027, 3, 2, hour, 30, tzinfo=UTC)
            assert owner.post("/time", now_ms=int(right.timestamp() * 1000)).ok
            assert state in owner.get("/people").text and doors.now().hour == hour
            assert run(box.home, "clock", "--json").records[0]["time"].startswith(f"{right:%FT%H}")
        assert (logged(box.home)[-1].reason, logged(box.home)[-1].via) == ("set", "admin_page")


def test_fc22_a_told_time_gives_way_to_the_systems_and_ends_with_the_boot(tmp_path):
    machine, noon_s = FakeMachine("2027-03-02T08:00Z", synchronised=False), 1_803_988_800
    clock = WallClock(tmp_path, machine=machine)
    clock.vouch(battery=True)
    clock.set_to(noon_s)
    clock.vouch()
    assert time.gmtime(noon_s).tm_hour == clock.now().hour == 12 and not clock.has_battery
    with pytest.raises(UsageError, match="own clock is wrong"):
        clock.vouch(battery=True)
    machine.step("2027-03-02T15:00Z")
    assert clock.read().doubt == "stepped"
    machine.step("2027-03-02T15:00Z", synchronised=True)
    assert clock.now().hour == 15
    with pytest.raises(UsageError, match="the network keeps"):
        clock.set_to(noon_s)
    machine.is_synchronised = False
    clock.set_to(noon_s)
    machine.boot("2027-03-02T15:01Z")
    assert WallClock(tmp_path, machine=machine).read().doubt == "not_synchronised"
