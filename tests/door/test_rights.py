"""Schedules, validity, cards and PINs, in the gallery and by command."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.door.cards import Card
from edge.door.rights import Rights
from edge.door.schedule import ALWAYS, WEEKDAYS, parse_schedule
from edge.errors import GalleryError, RightsError, UsageError
from edge.gallery.gallery import Gallery
from tests.tools.small_site import FakeMachine, enrol, run

BERLIN = ZoneInfo("Europe/Berlin")  # In 2027 its clocks change on 28 March and 31 October.
CARD = Card(26, 12, 3456)
at = datetime.fromisoformat


@pytest.fixture
def gallery(tmp_path):
    with FakeMachine().installed(), Gallery(tmp_path) as gallery:
        enrol(gallery, "Ada", "Bob")
        yield gallery


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("24/7", "always"),
        ("mon 12:30pm-11am; tue 08:00-00:30", "mon 12:30pm-11:00am; tue 08:00-00:30"),
        ("Daily 0:00-24:00", "always"),
        ("Monday to Friday 8am \u2013 5:30 PM", "mon-fri 08:00-17:30"),
        ("weekends", "sat-sun 00:00-24:00"),
        ("mon, wed,thurs 8.00-12.00, 13-17", "mon,wed-thu 08:00-12:00; mon,wed-thu 13:00-17:00"),
        ("fri-mon 22:00-06:00\ntue 12am-12pm", "mon,fri-sun 22:00-06:00; tue 00:00-12:00"),
        ("sat 18:00-00:00, sun 9-13", "sat 18:00-24:00; sun 09:00-13:00"),
    ],
)
def test_schedules_as_people_write_them(text, meaning):
    assert str(parse_schedule(text)) == meaning


@pytest.mark.parametrize(
    "text",
    [
        *("", "never", "08:00-18:00", "mon 8:00", "mon 25:00-26:00", "mon 08:60-10:00", "s 8-9"),
        *("mon 9-5", "mon 9:00-5:00", "mon 09:00-05:00", "mon 1-5pm", "mon 8:00-8:00"),
        *("mon 8-12, tue", "mon-fri except wed", "mon 13pm-14pm", "mon " * 300, "mon fri 9-"),
    ],
)
def test_an_unclear_schedule_is_refused(text):
    with pytest.raises(RightsError, match="schedule"):
        parse_schedule(text)


@given(st.sets(st.integers(0, 6), min_size=1), st.integers(0, 1439), st.integers(1, 1439))
def test_a_span_covers_just_its_minutes_and_survives_as_text(days, start, length):
    times = (f"{at('2027-01-01') + timedelta(minutes=m):%I:%M%p}" for m in (start, start + length))
    schedule = parse_schedule(f"{','.join(WEEKDAYS[day] for day in days)} {'-'.join(times)}")
    week = 7 * 1440
    inside = {(day * 1440 + start + m) % week for day in days for m in range(length)}
    edges = {
        (day * 1440 + start + m) % week for day in range(7) for m in (-1, 0, length - 1, length)
    }
    assert {m for m in edges if schedule.covers(*divmod(m, 1440))} == edges & inside
    assert parse_schedule(str(schedule)) == schedule


@pytest.mark.parametrize(
    ("schedule", "first", "last"),
    [
        ("fri 08:00-18:00", "2027-03-26T07:00Z", "2027-03-26T16:59Z"),
        ("mon 08:00-18:00", "2027-03-29T06:00Z", "2027-03-29T15:59Z"),
        ("sat 22:00-06:00", "2027-03-27T21:00Z", "2027-03-28T03:59Z"),  # a night of 7 hours
        ("sat 22:00-06:00", "2027-10-30T20:00Z", "2027-10-31T04:59Z"),  # and one of 9
        ("sun 22:00-06:00", "2027-01-03T21:00Z", "2027-01-04T04:59Z"),  # into the next week
    ],
)
def test_a_schedule_follows_the_sites_clocks(schedule, first, last):
    rights, minute = Rights(parse_schedule(schedule), zone=BERLIN), timedelta(minutes=1)
    times = (at(first) - minute, at(first), at(last), at(last) + minute)
    assert list(map(rights.refusal, times)) == ["not_allowed_now", None, None, "not_allowed_now"]


def test_rights_that_end_in_the_repeated_hour_do_not_come_back():
    rights = Rights(ALWAYS, at("2027-03-28 02:30"), at("2027-10-31 02:30"), zone=BERLIN)
    assert rights.refusal(at("2027-03-28T01:29Z")) == "not_yet_valid"
    assert rights.refusal(at("2027-03-28T01:30Z")) is None
    assert rights.refusal(at("2027-10-31T00:29Z")) is None
    assert {rights.refusal(at(f"2027-10-31T{t}Z")) for t in ("00:30", "01:10")} == {"expired"}
    with pytest.raises(UsageError, match="zone"):
        rights.refusal(at("2027-06-01 12:00"))


def test_fc22_only_timed_rights_wait_for_a_trusted_clock():
    limit = at("2027-01-01")
    timed = (Rights(parse_schedule("mon")), Rights(ALWAYS, limit), Rights(ALWAYS, None, limit))
    assert [rights.refusal(None) for rights in timed] == ["clock_untrusted"] * 3
    assert Rights(ALWAYS).refusal(None) is None


def test_nobody_has_rights_until_given_and_a_change_reaches_other_readers(gallery):
    with Gallery(gallery.home) as door:
        gallery.set_rights({"Ada": {"card": CARD}})
        assert door.rights(1).refusal(datetime.now(UTC)) == "no_rights"
        revision = door.revision()
        assert [person.name for person in gallery.set_rights({1: {"schedule": ALWAYS}})] == ["Ada"]
        assert gallery.set_rights({1: {"schedule": ALWAYS}}) == []
        assert door.revision() == revision + 1
        assert (door.rights(1).refusal(None), door.rights(1).card) == (None, CARD)
        assert door.rights(2).refusal(None) == "no_rights"


def test_a_card_or_pin_has_one_holder_and_cards_can_be_swapped(gallery):
    other, pin = Card(34, 12, 3456), gallery.pin_digest("012345")
    gallery.set_rights({"Ada": {"card": CARD, "pin": pin}, "Bob": {"card": other}})
    for taken in ({"card": CARD}, {"pin": pin}):
        with pytest.raises(RightsError, match=r"both have card 26:12:3456|choose another"):
            gallery.set_rights({"Ada": {"schedule": ALWAYS}, "Bob": taken})
    assert gallery.rights(1).schedule is None
    gallery.set_rights({"Ada": {"card": other}, "Bob": {"card": CARD}})
    assert [gallery.holder(token).id for token in (CARD, other, "012345")] == [2, 1, 1]
    assert {gallery.holder(t) for t in (Card(26, 12, 1), "12345", "", pin, str(CARD))} == {None}
    for weak in ("12345", "1" * 13, "12345a", "\u0661" * 6):
        with pytest.raises(RightsError, match="6 to 12 digits"):
            gallery.pin_digest(weak)


def test_fc07_a_removed_persons_rights_card_and_pin_go_to_nobody(gallery):
    pin = gallery.pin_digest("123456")
    gallery.set_rights({"Bob": {"schedule": ALWAYS, "card": CARD, "pin": pin}})
    with Gallery(gallery.home) as door:
        assert door.rights(2).refusal(None) is None
        gallery.remove("Bob")
        assert door.rights(2).refusal(None) == "no_rights"
        assert enrol(gallery, "Bob")[0].id == 3
    with Gallery(gallery.home) as restarted:
        assert restarted.rights(3) == restarted.rights(2) == Rights()
        assert restarted.holder(CARD) is restarted.holder("123456") is None


def test_fc21_old_rights_cannot_be_put_under_a_new_revision(gallery):
    gallery.set_rights({"Ada": {"schedule": ALWAYS}})
    with closing(sqlite3.connect(gallery.home / "gallery.db", isolation_level=None)) as db:
        old = db.execute("SELECT sealed FROM roster").fetchone()
        gallery.set_rights({"Ada": {"schedule": None}})
        db.execute("UPDATE roster SET sealed = ?", old)
    with pytest.raises(GalleryError, match="altered"):
        gallery.rights(1)


def test_a_hold_outlasts_a_restart_until_the_owner_releases_it(gallery):
    gallery.set_rights({"Ada": {"schedule": ALWAYS}})
    gallery.hold_grants("tamper")
    revision = gallery.revision()
    gallery.hold_grants("tamper")
    with Gallery(gallery.home) as restarted:
        assert restarted.grants_held() and restarted.revision() == revision
        assert restarted.rights(1).refusal(None) == "grants_held"
        assert "held (tamper)" in run(gallery.home, "rights").err
        assert "tamper" in run(gallery.home, "rights", "release").out
        assert restarted.rights(1).refusal(None) is None


def test_rights_are_given_changed_shown_and_withdrawn_by_command(gallery):
    home, give = gallery.home, ("rights", "give", "Ada", "--schedule", "mon-fri 8:00-18:00")
    assert "facespan clock zone" in run(home, *give).err
    assert run(home, "clock", "zone", "Europe/Berlin").status == 0
    assert run(home, *give, "--card", CARD, "--consent", "2027-01-02").status == 0
    assert run(home, "rights", "give", "Ada", "--until", "2027-03-31").status == 0
    assert run(home, "rights", "set", "Bob", "--pin", typed="246810\r\n").status == 0
    assert run(home, "rights", "set", "Bob", "--schedule", "always").status == 1
    assert run(home, "rights").out.splitlines() == [
        "Ada: mon-fri 08:00-18:00, until 2027-04-01 00:00, card 26:12:3456, consent 2027-01-02"
        "  [allowed now]",
        "Bob: no rights, a PIN",
    ]
    assert gallery.rights(1).refusal(at("2027-03-31T17:59+02:00")) is None
    assert gallery.holder("246810").name == "Bob"
    assert run(home, "rights", "show", "Bob", "--json").records[0]["pin"] is True
    assert run(home, "rights", "withdraw", "Nobody", "Ada").status == 1
    assert (gallery.rights(1).refusal(None), gallery.rights(1).card) == ("no_rights", CARD)
    run(home, "rights", "set", "Ada", "Bob", "--card", "none", "--no-pin")
    assert gallery.holder(CARD) is gallery.holder("246810") is None


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("rights give Ada --until 01/02/2027", "2027-01-02 or 2027-02-01"),
        ("rights give Ada --until=", "no date"),
        ("rights give Ada --schedule=", "empty"),
        ("rights give Ada --from 2027-05-01 --until 2027-04-01", "before they begin"),
        ("rights give Ada --card 26:256:1", "from 0 to 255"),
        ("rights give Ada --card 3456", "BITS:FACILITY:NUMBER"),
        ("rights give Ada Bob --card 26:1:1", "one person"),
        ("rights give Ada Cy", "'Cy'"),
        ("rights give Ada --pin", "no PIN was given"),
        ("rights withdraw Ada --until 2027-05-01", "--until is not for"),
        ("rights set Ada", "something to set"),
        *((f"clock zone {name}", "not a time zone") for name in ("EST", "Mars/Base", "../../x")),
        ("clock zone Etc/GMT+2", "not a time zone"),
        ("clock zone", "like `clock zone"),
    ],
)
def test_a_refused_command_says_why_and_changes_nothing(gallery, words, cause):
    gallery.set_zone("UTC")
    revision = gallery.revision()
    status, out, err = run(gallery.home, *words.split())
    assert status and cause in err and (out, err.count("\n")) == ("", 1)
    assert gallery.revision() == revision
