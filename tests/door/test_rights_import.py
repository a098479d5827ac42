"""Importing cards and rights from CSV."""

from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.door.cards import Card
from edge.door.schedule import ALWAYS
from edge.errors import RightsError
from edge.gallery.gallery import Gallery
from firmware_host.formats.dates import parse_date, recent_date
from tests.tools.small_site import enrol, logged, run

HEADER = "name,bits,facility,card,schedule,until\n"
ADA = "Ada Roe,26,12,3456,mon-fri 08:00-18:00,2027-03-04\n"


@pytest.fixture
def gallery(tmp_path):
    with Gallery(tmp_path / "home") as gallery:
        enrol(gallery, "Ada Roe", "Zoë")
        gallery.set_zone("Europe/Berlin")
        yield gallery


def import_(gallery, text, *options):
    path = gallery.home.with_name("people.csv")
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return run(gallery.home, "rights", "import", path, *options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (HEADER + ADA, ""),
        ("\ufeffsep=;\r\n" + (HEADER + ADA).replace(",", ";").replace("\n", ";;\r\n"), ""),
        ("Staff, March\n,,\n" + HEADER + "\n" + ADA + ",,,,,\n", ""),
        ((HEADER + ADA).replace(",", "\t").encode("utf-16"), "--encoding utf-16"),
        (HEADER + 'Ada\u00a0Roe , 26-bit,012,"3,456",Mon\u2013Fri 8am-6pm,4-Mar-27', ""),
        (HEADER + 'Ada Roe,26.0,12.00,\'03456,weekdays 8-18,"March 4, 2027"', ""),
        (HEADER + ADA.replace("2027-03-04", "3/4/27"), "--date-order mdy"),
        (HEADER + ADA.replace("2027-03-04", "04.03.2027"), "--date-order dmy"),
        (
            "Card No.,Last Name,First Name,Team,Facility Code,Valid Until,Schedule\n"
            "3456,Roe,Ada,Ops,12,2027/3/4,mon-fri 08:00-18:00",
            "--card-bits 26 --ignore team",
        ),
    ],
)
def test_a_file_as_spreadsheets_save_it(gallery, text, options):
    status, _, err = import_(gallery, text, *options.split())
    assert status == 0, err
    assert gallery.rights(1).times() == "mon-fri 08:00-18:00, until 2027-03-05 00:00"
    assert gallery.rights(1).card == Card(26, 12, 3456)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Zoë,26,12,1,always,01/02/2027", "could be 2027-01-02 or 2027-02-01"),
        ("Zoë,26,12,1,always,46400", "write it like 2027-03-31"),
        ("Zoë,26,12,1,always,2027-02-30", "is no date"),
        ("Zoë,26,12,65536,always,", "from 0 to 65535"),
        ("Zoë,37,12,1.23E+05,always,", "only its digits"),
        ("Zoë,26,12,12.000,always,", "only its digits"),
        ("Zoë,26,12,12.5,always,", "only its digits"),
        ("Zoë,,12,1,always,", "--card-bits"),
        ("Zoë,26,,1,always,", "`facility` column"),
        ("Zoë,26,12,3456,always,", "belongs to 'Ada Roe' on line 2"),
        ("Zoë,26,12,1,mon 9-5,", "add am and pm"),
        ("Zoë,26,12,1,mon,tue 8-12,2027-01-01", "put quotes"),
        ("Zoë,26,12,1,always", "5 of 6 cells"),
        ('"Zoë,26,12,1,always,', "quotation marks"),
        ("zoë,26,12,1,always,", "did you mean 'Zoë'"),
        ("Cy,26,12,1,always,", "enrol them first"),
        (",26,12,1,always,", "cannot be empty"),
        (ADA, "on line 2 too"),
    ],
)
def test_one_bad_row_names_its_line_and_fix_and_nothing_is_imported(gallery, row, cause):
    revision = gallery.revision()
    status, out, err = import_(gallery, f"{HEADER}{ADA}\n{row}")
    assert (status, out) == (1, "") and "facespan: line 4: " in err and cause in err
    assert gallery.revision() == revision


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no row of headings"),
        (ADA, "no row of headings"),
        (HEADER, "no rows"),
        (HEADER.replace("until", "leaves") + ADA, "unknown column 'leaves'"),
        (HEADER.replace("schedule", "expires") + ADA, "two columns"),
        ((HEADER + "Zoë,,,,,").encode("cp1252"), "--encoding"),
        (b"PK\x03\x04\xff\xfe", "save it as CSV UTF-8"),
    ],
)
def test_an_unusable_file_says_why(gallery, text, cause):
    status, _, err = import_(gallery, text)
    assert (status, err.count("\n")) == (1, 1) and cause in err


def test_cards_give_no_rights_an_absent_column_is_kept_and_a_blank_clears(gallery):
    gallery.set_rights({"Zoë": {"schedule": ALWAYS}})
    import_(gallery, "name,bits,facility,card\nAda Roe,26,1,1\nZoë,26,1,2\n")
    assert [gallery.rights(who).refusal(None) for who in (1, 2)] == ["no_rights", None]
    assert "not in the file" in import_(gallery, HEADER + "Zoë,26,1,1,,").err
    assert "Changed 1 of 1" in import_(gallery, "name,schedule\nZoë,\n").out
    assert (gallery.rights(2).schedule, gallery.rights(2).card) == (None, Card(26, 1, 2))
    assert [(r.kind, r.reason) for r in logged(gallery.home)[-2:]] == [
        ("imported", ""),
        ("rights", "withdrawn"),
    ]


@given(st.dates(date(2000, 1, 1), date(2099, 12, 31)), st.sampled_from(["%Y", "%y"]))
def test_a_date_is_read_rightly_or_refused_and_never_guessed(day, year):
    for order, layout in {"dmy": f"%d/%m/{year}", "mdy": f"%m/%d/{year}"}.items():
        assert parse_date(f"{day:{layout}}", order) == day
        try:
            assert parse_date(f"{day:{layout}}") == day
        except RightsError as error:
            assert str(day) in str(error) and (day.day <= 12 or year == "%y")
    assert parse_date(f"{day} 12:05 AM") == datetime(day.year, day.month, day.day, 0, 5)


def test_a_weekday_is_the_latest_such_day():
    words = ("Tuesday", "last tuesday", "wed", "yesterday")
    assert [recent_date(word, date(2027, 3, 9)).day for word in words] == [9, 2, 3, 8]
