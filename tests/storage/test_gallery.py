import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import limits
from edge.errors import FrameError, GalleryError, PersonNameError, UnknownPersonError
from edge.gallery.gallery import Gallery
from edge.gallery.names import clean_name
from edge.gallery.records import Crop, Person
from tests.tools.faults import disk_full_after

POINTS = np.arange(14, dtype=np.float32).reshape(7, 2) / 3
LONGEST = "x" * limits.MAX_NAME_BYTES
ARRAY = np.ones((2, 3), np.float32)


def flat(level):
    return Crop(np.full((160, 160), level, np.uint8), POINTS)


def noisy(seed, shape=(160, 160, 3)):
    return Crop(np.random.default_rng(seed).integers(0, 256, shape, np.uint8), POINTS)


def contents(home):
    with Gallery(home) as gallery:
        return [
            (person, [(c.id, c.take, c.image.tobytes()) for c in gallery.crops(person.id)])
            for person in gallery.people()
        ]


def files(home):
    return {file.name: file.read_bytes() for file in home.iterdir()}


def sql(home, statement):
    with closing(sqlite3.connect(home / "gallery.db", isolation_level=None)) as db:
        return db.execute(statement).fetchall()


@pytest.fixture
def home(tmp_path):
    return tmp_path / "a home?#%"


@pytest.fixture
def gallery(home):
    with Gallery(home) as gallery:
        yield gallery


@pytest.fixture
def filled(home):
    with Gallery(home) as gallery:
        gallery.add_take("Ada", [flat(1), flat(2)])
        gallery.add_take("Bob", [flat(3)])
        gallery.store_cache("net", {1: ARRAY, 2: 2 * ARRAY})
    return home


def test_crops_come_back_exactly_after_a_restart(gallery, home):
    hidden = np.where(np.arange(7)[:, None] > 4, np.nan, POINTS).astype(np.float32)
    crops = [noisy(0), noisy(1, (160, 160)), Crop(noisy(2).image[::-1, :, ::-1], hidden)]
    assert gallery.add_take("Ada", crops) == Person(1, "Ada", 1, 3)
    with Gallery(home) as again:
        for stored, crop in zip(again.crops(1), crops, strict=True):
            np.testing.assert_array_equal(stored.image, crop.image)
            np.testing.assert_array_equal(stored.points, crop.points)
            assert stored.image.flags.c_contiguous and stored.image.flags.writeable
            assert stored.points.dtype == np.float32


def test_a_later_take_drops_only_that_persons_crops(filled, gallery):
    assert gallery.add_take("Ada", [flat(4)], drop=[1, 3]) == Person(1, "Ada", 2, 2)
    assert [(c.id, c.take, c.image[0, 0]) for c in gallery.crops(1)] == [(2, 1, 2), (4, 2, 4)]
    assert [c.id for c in gallery.crops(2)] == [3]
    assert sql(filled, "SELECT id FROM crops") == [(2,), (3,), (4,)]
    assert list(gallery.cached("net")) == [2]


def test_a_refused_take_changes_nothing(filled, gallery, monkeypatch):
    before = files(filled)
    with pytest.raises(FrameError, match="shape"):
        gallery.add_take("Ada", [flat(4), noisy(0, (80, 80))], drop=[1])
    with pytest.raises(GalleryError, match="at least one"):
        gallery.add_take("Cy", [])
    with pytest.raises(GalleryError, match="would have over"):
        gallery.add_take("Ada", [flat(4)] * limits.MAX_CROPS_PER_PERSON)
    monkeypatch.setattr(limits, "MAX_PEOPLE", 2)
    with pytest.raises(GalleryError, match="full"):
        gallery.add_take("Cy", [flat(4)])
    assert files(filled) == before


@pytest.mark.parametrize("exists", [False, True])
def test_the_home_is_private_and_holds_nothing_readable(home, exists):
    if exists:
        home.mkdir(mode=0o755)
    with Gallery(home) as gallery:
        gallery.add_take("Ada Lovelace", [noisy(0)])
        gallery.store_cache("net", {1: ARRAY})
    modes = {path.name: path.stat().st_mode & 0o777 for path in [home, *home.iterdir()]}
    assert modes.pop(home.name) == 0o700
    assert modes == {"gallery.db": 0o600, "gallery.key": 0o600, "gallery.lock": 0o600}
    for telltale in (b"Lovelace", b"IHDR", b"NUMPY", ARRAY.tobytes(), POINTS.tobytes()):
        assert telltale not in files(home)["gallery.db"]


@pytest.mark.parametrize(
    "name", ["Zoë", "李明", "A.B. O'Neil", "a/b+#", "42", "مریم\u200cرضوی", LONGEST]
)
def test_fc04_awkward_names_round_trip_in_either_unicode_form(gallery, home, name):
    gallery.add_take(name, [flat(1)])
    gallery.add_take(f" {unicodedata.normalize('NFD', name)}\u00a0", [flat(2)])
    assert [person for person, _ in contents(home)] == [Person(1, name, 2, 2)]


@pytest.mark.parametrize(
    "name",
    ["", "  ", "\u200d", "a\nb", "a\x1b[2J", "\u202eadA", "\udcff", None, LONGEST[1:] + "ë"],
)
def test_fc04_unusable_names_are_refused_in_one_line(gallery, name):
    with pytest.raises(PersonNameError) as caught:
        gallery.add_take(name, [flat(1)])
    assert str(caught.value).isprintable()
    assert gallery.people() == []


@given(st.text(st.characters(categories=["L", "M", "N", "P", "S", "Zs"]), min_size=1, max_size=8))
def test_fc04_cleaning_twice_changes_nothing(text):
    name = clean_name("a" + text)
    assert clean_name(name) == name == clean_name(unicodedata.normalize("NFD", "a" + text))


def test_renaming_keeps_the_person_and_never_merges(filled, gallery):
    assert gallery.rename("Ada", "Zoe\u0308") == Person(1, "Zoë", 1, 2)
    assert set(gallery.cached("net")) == {1, 2}
    with pytest.raises(PersonNameError, match="already enrolled"):
        gallery.rename(2, "Zoë")
    with pytest.raises(UnknownPersonError, match="Ada"):
        gallery.rename("Ada", "Cy")


def test_fc06_all_of_431_people_are_listed(gallery, home):
    for number in range(1, 432):
        gallery.add_take(f"p{number}", [flat(number % 256)])
    assert [(p.id, p.name) for p, _ in contents(home)] == [(n, f"p{n}") for n in range(1, 432)]
    with pytest.raises(UnknownPersonError):
        gallery.crops(0)


def test_fc06_ids_pass_every_boundary_and_stop_at_the_last(gallery, home):
    ids = [254, 255, 256, 257, 65535, 65536, limits.MAX_PERSON_ID]
    for person_id in ids:
        with gallery._database.transaction(write=True) as db:
            gallery._save(db, replace(gallery._roster(db), last_person_id=person_id - 1))
        gallery.add_take(f"p{person_id}", [flat(1)])
    assert [(p.id, p.name) for p, _ in contents(home)] == [(n, f"p{n}") for n in ids]
    with pytest.raises(GalleryError, match="ids"):
        gallery.add_take("one more", [flat(1)])


def test_fc07_a_removed_person_leaves_no_trace_and_no_id_to_inherit(filled, gallery):
    gallery.add_take("Cy", [noisy(0), noisy(1)])
    gallery.store_cache("net", {3: ARRAY})
    theirs = sql(
        filled,
        "SELECT sealed FROM crops WHERE id > 3 UNION SELECT sealed FROM cache WHERE person_id = 3 "
        "UNION SELECT sealed FROM roster",
    )
    assert len(theirs) == 4
    gallery.remove("Cy")
    left = b"".join(files(filled).values())
    for (sealed,) in theirs:
        assert not any(sealed[at : at + 16] in left for at in range(0, len(sealed) - 16, 64))
    gallery.store_cache("net", {3: ARRAY})
    with Gallery(filled) as restarted:
        assert restarted.add_take("Cy", [flat(9)]) == Person(4, "Cy", 1, 1)
        assert set(restarted.cached("net")) == {1, 2}
        with pytest.raises(UnknownPersonError):
            restarted.crops(3)


def test_the_revision_follows_people_but_not_the_cache(filled, gallery):
    seen = [gallery.revision()]
    with Gallery(filled) as other:
        for change in (other.rename, lambda *_: other.add_take("Cy", [flat(1)])):
            change("Ada", "Eve")
            seen.append(gallery.revision())
        other.store_cache("net", {3: ARRAY})
        assert gallery.revision() == seen[-1]
    script = "import sys, edge.gallery.gallery as g; g.Gallery(sys.argv[1]).remove('Bob')"
    subprocess.run([sys.executable, "-c", script, filled], check=True)
    assert seen[0] < seen[1] < seen[2] < gallery.revision()


def test_a_gallery_deleted_while_open_is_not_read_on(filled, gallery):
    shutil.rmtree(filled)
    with pytest.raises(GalleryError, match="deleted while in use"):
        gallery.revision()


@pytest.mark.parametrize("meddler", ["process", "thread"])
def test_a_stale_array_is_not_cached(filled, gallery, meddler):
    gallery.crops(1), gallery.crops(2)
    with Gallery(filled) as other, ThreadPoolExecutor(1) as thread:
        writer = other if meddler == "process" else gallery
        thread.submit(writer.add_take, "Ada", [flat(5)]).result()
        thread.submit(writer.crops, 1).result()
    gallery.add_take("Ada", [flat(6)])
    gallery.store_cache("other", {1: ARRAY, 2: ARRAY})
    assert list(gallery.cached("other")) == [2]
    gallery.crops(1)
    gallery.store_cache("other", {1: 3 * ARRAY})
    np.testing.assert_array_equal(gallery.cached("other")[1], 3 * ARRAY)
    assert list(gallery.cached("other", only=[2, 9])) == [2]


def test_threads_that_start_a_home_and_write_at_once_lose_nothing(home):
    def enrol(number):
        gallery.add_take(f"p{number % 3}", [flat(number)])
        return gallery.revision()

    with ThreadPoolExecutor(4) as threads:
        gallery, *others = threads.map(Gallery, [home] * 4)
        assert max(threads.map(enrol, range(24))) == 24
    for each in (gallery, *others):
        assert [(p.takes, p.crops) for p in each.people()] == [(8, 8)] * 3
        each.close()


def test_fc21_a_flipped_byte_is_reported_or_changes_nothing(filled):
    expected, good, reported = contents(filled), files(filled)["gallery.db"], 0
    chance = random.Random(21)
    # Every byte of the headers, and a sample of the bytes in use elsewhere.
    places = [*range(120), *(page + at for page in range(4096, 20480, 4096) for at in range(14))]
    places += chance.sample([at for at, byte in enumerate(good) if byte], 500)
    for at in places:
        flipped = bytes([good[at] ^ 1 << chance.randrange(8)])
        (filled / "gallery.db").write_bytes(good[:at] + flipped + good[at + 1 :])
        try:
            assert contents(filled) == expected
            with Gallery(filled) as gallery:
                for person_id, array in gallery.cached("net").items():
                    np.testing.assert_array_equal(array, person_id * ARRAY)
        except GalleryError as error:
            assert "\n" not in str(error)
            reported += 1
    assert reported > 300


@pytest.mark.parametrize("name", ["gallery.db", "gallery.key"])
@pytest.mark.parametrize("harm", ["delete", "empty", "halve", "last byte", "noise", "foreign"])
def test_fc21_a_lost_or_cut_file_is_reported_and_left_as_it_is(filled, tmp_path, name, harm):
    file, size = filled / name, (filled / name).stat().st_size
    if harm == "delete":
        file.unlink()
    elif harm == "noise":
        file.write_bytes(random.Random(0).randbytes(size))
    elif harm == "foreign":
        Gallery(tmp_path / "other").close()
        shutil.copy(tmp_path / "other" / name, file)
    else:
        os.truncate(file, {"empty": 0, "halve": size // 2, "last byte": size - 1}[harm])
    before = files(filled)
    with pytest.raises(GalleryError, match=r"damaged|missing"):
        Gallery(filled)
    assert files(filled) == before


@pytest.mark.parametrize(
    "meddling",
    [
        "DELETE FROM crops WHERE id = 1",
        "UPDATE crops SET sealed = (SELECT sealed FROM crops WHERE id = 3) WHERE id = 1",
        "UPDATE crops SET sealed = (SELECT sealed FROM crops WHERE id = 2) WHERE id = 1",
    ],
)
def test_fc21_a_lost_or_swapped_crop_names_its_person_who_can_be_removed(filled, meddling):
    sql(filled, meddling)
    with pytest.raises(GalleryError, match="a crop of 'Ada'"):
        Gallery(filled)
    with Gallery(filled, verify=False) as gallery:
        gallery.remove("Ada")
    assert [person.name for person, _ in contents(filled)] == ["Bob"]


def test_a_later_format_is_refused(filled):
    sql(filled, "PRAGMA user_version = 2")
    with pytest.raises(GalleryError, match="has format 2"):
        Gallery(filled)


def test_fc21_a_full_disk_keeps_the_old_gallery(filled, gallery, caplog):
    before = contents(filled)
    with gallery._database.connection() as db:
        db.execute("PRAGMA max_page_count = 30")
    with pytest.raises(GalleryError, match="disk is full"):
        gallery.add_take("Ada", [noisy(0), noisy(1)], drop=[1])
    gallery.crops(1)
    with gallery._database.connection() as db:
        db.execute("PRAGMA max_page_count = 30")
    gallery.store_cache("large", {1: np.ones(10**5, np.float32)})
    assert "not cached" in caplog.text and gallery.cached("large") == {}
    assert contents(filled) == before


@pytest.mark.parametrize("steps", range(3))
def test_fc21_an_interrupted_first_start_is_finished_by_the_next(home, steps):
    with pytest.raises(GalleryError, match="No space"), disk_full_after(steps):
        Gallery(home)
    assert contents(home) == []


WRITER = """
import sys
from edge.gallery.gallery import Gallery
from tests.storage.test_gallery import noisy
gallery = Gallery(sys.argv[1])
while True:
    old = [crop.id for person in gallery.people() for crop in gallery.crops(person.id)]
    print(gallery.add_take("Ada", [noisy(0), noisy(1)], drop=old).takes, flush=True)
"""


def test_fc21_a_killed_writer_loses_nothing_that_it_acknowledged(home, request):
    for delay_s in (0.003, 0.011, 0.023, 0.037):
        command = [sys.executable, "-c", WRITER, home]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, cwd=request.config.rootpath
        ) as child:
            first = child.stdout.readline()
            time.sleep(delay_s)
            child.send_signal(signal.SIGKILL)
            acknowledged = int((first + child.stdout.read()).split()[-1])
        ((person, crops),) = contents(home)
        assert person.takes in (acknowledged, acknowledged + 1)
        assert [take for _, take, _ in crops] == [person.takes] * 2
