"""What lies on the card: the pack, the kernels, the gallery and its log, and the clock's trust."""

import os
import pwd
import shutil
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

from edge import limits
from edge.errors import AuditError, DamagedGalleryError, FacespanError, cause_of
from edge.gallery.gallery import Gallery
from edge.model import Model
from firmware_host.audit.store import Store
from firmware_host.audit.wording import DOUBTS
from firmware_host.clock import WallClock
from firmware_host.doctor.finding import Finding, fault, ok, warning
from firmware_host.recognition.packs import open_pack
from kernels import cache


def check_pack(home: Path, chosen: Path | None) -> Finding:
    try:
        pack = open_pack(home, chosen)
        Model(pack)
    except FacespanError as error:
        fix = "make it again, or go back to the default pack; if that is the one, install again"
        return fault("pack", str(error), fix)
    return ok("pack", f"{pack.folder} matches its checksums")


def check_kernels(warm_up: Callable[[], object]) -> Finding:
    """Before anything else has loaded them."""
    if (folder := cache.folder()) is None:
        fix = "set NUMBA_CACHE_DIR to a folder that this user can write"
        return fault("kernels", "there is nowhere to keep them, so each start takes minutes", fix)

    def stamps() -> set[tuple[str, int]]:
        return {(path.name, path.stat().st_mtime_ns) for path in folder.iterdir()}

    before = stamps()
    warm_up()
    if compiled := len(stamps() - before):
        fix = "they are compiled now; if this comes back, check that the folder survives a restart"
        return warning("kernels", f"{compiled} were missing or damaged in {folder}", fix)
    if not before:
        return fault("kernels", f"none could be written to {folder}", "free some space")
    return ok("kernels", f"compiled, in {folder}")


def check_gallery(home: Path, *, door: bool) -> Iterator[Finding]:
    try:
        if home.is_dir():
            yield from _check_home(home)
        with Gallery(home, verify=False) as gallery:
            gallery.verify()
            yield _judge_people(gallery, door)
            for _ in Store(gallery).read():  # which authenticates each record
                pass
    except AuditError as error:
        yield fault("gallery", str(error), "check the card: a door stays shut without its log")
    except DamagedGalleryError as error:
        yield fault("gallery", str(error), "stop the service, and `facespan restore` a backup")
    except (FacespanError, OSError) as error:
        yield fault("gallery", cause_of(error), f"check that this user can write to {home}")


def check_clock(home: Path) -> Finding:
    moment = WallClock(home).read()
    now = f"{datetime.fromtimestamp(moment.time_s).astimezone():%Y-%m-%d %H:%M %Z}"
    if not moment.doubt:
        return ok("clock", f"{now}, trusted")
    fix = "connect the box to a network with NTP, or check the time and run `facespan clock trust`"
    if _has_timed_rights(home):
        return fault("clock", f"{now}: {DOUBTS[moment.doubt]}, so timed rights are refused", fix)
    return warning("clock", f"{now}: {DOUBTS[moment.doubt]}, so the log doubts its times", fix)


def _check_home(home: Path) -> Iterator[Finding]:
    owner = home.stat().st_uid
    for folder, folders, files in os.walk(home):
        for path in (Path(folder, name) for name in (*folders, *files)):
            if not path.is_symlink() and path.exists() and path.stat().st_uid != owner:
                fix = f"sudo chown -R {_user(owner)}: {home}"
                yield fault("gallery", f"{path} belongs to another user", fix)
                return
    if (free := shutil.disk_usage(home).free) < limits.MIN_FREE_DISK_BYTES:
        fix = "free some space: a door stays shut while its log cannot be written"
        yield warning("gallery", f"only {free >> 20} MB are free under {home}", fix)


def _user(number: int) -> str:
    try:
        return pwd.getpwuid(number).pw_name
    except KeyError:
        return str(number)


def _judge_people(gallery: Gallery, door: bool) -> Finding:
    people = gallery.people()
    if not people:
        return warning("gallery", "nobody is enrolled", "facespan enroll NAME SOURCE")
    what = f"{len(people)} enrolled, and every crop is intact"
    if door and gallery.grants_held():
        fix = "see why in `facespan log`, then run `facespan rights release`"
        return fault("gallery", f"{what}, but all grants are held", fix)
    if door and not any(gallery.rights(person.id).schedule for person in people):
        return warning("gallery", f"{what}, but nobody may enter", "see `facespan rights --help`")
    return ok("gallery", what)


def _has_timed_rights(home: Path) -> bool:
    try:
        with Gallery(home, verify=False) as gallery:
            return any(gallery.rights(person.id).timed for person in gallery.people())
    except (FacespanError, OSError):  # which the gallery's check reports
        return False
