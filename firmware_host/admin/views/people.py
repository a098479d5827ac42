"""The people who are enrolled, and their rights."""

from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any

from edge.door.rights import Refusal, Rights
from edge.door.schedule import ALWAYS
from edge.errors import AdminError, RightsError
from edge.gallery.encoding import crop_from_bytes
from edge.gallery.roster import Entry
from firmware_host.admin.handler import Handler
from firmware_host.formats.previews import as_jpeg
from firmware_host.rights.changes import WITHDRAWN, read_fields, release_grants

_PEOPLE_A_PAGE = 50
_STATES: dict[str | None, tuple[str, str]] = {
    None: ("good", "Allowed now"),
    Refusal.NO_RIGHTS: ("", "No entry"),
    Refusal.GRANTS_HELD: ("bad", "Held"),
    Refusal.CLOCK_UNTRUSTED: ("bad", "Waits for the clock"),
    Refusal.NOT_YET_VALID: ("", "Not yet"),
    Refusal.EXPIRED: ("", "Expired"),
    Refusal.NOT_ALLOWED_NOW: ("", "Not now"),
}


class _AboutPeople(Handler):
    def entry(self, person_id: str) -> Entry:
        return self.gallery.roster().find(int(person_id))

    def state(self, entry: Entry) -> tuple[str, str]:
        """A style and a few words, for whether the door would let them in now."""
        return _STATES[self.gallery.rights(entry.id).refusal(self.gallery.clock.now())]


class People(_AboutPeople):
    def get(self) -> None:
        roster, sought = self.gallery.roster(), self.query("find")
        found = [e for e in roster.entries.values() if sought.casefold() in e.name.casefold()]
        found.sort(key=lambda entry: entry.name.casefold())
        first = self.number(self.query("from") or "0", "the place in the list")
        after = first + _PEOPLE_A_PAGE
        self.show(
            "people.html",
            rows=[(entry, *self.state(entry)) for entry in found[first:after]],
            found=len(found),
            sought=sought,
            held=roster.held,
            more=after < len(found) and self.link("/people", find=sought, **{"from": after}),
        )


class Person(_AboutPeople):
    def get(self, person_id: str) -> None:
        entry = self.entry(person_id)
        self.show(
            "person.html",
            entry=entry,
            state=self.state(entry),
            zone=self.gallery.roster().zone,
            form=_form_of(entry.rights),
        )

    async def submit(self, person_id: str) -> str:
        entry, access = self.entry(person_id), self.field("access")
        if access not in ("none", "always", "schedule"):
            raise AdminError("choose when they may enter")
        # An old form must not give back what was withdrawn since, but it may take away.
        is_current = self.field("version") == entry.versions[-1]
        if not is_current and access != "none":
            raise AdminError("their rights have changed since this page was opened; reload it")
        fields = self._fields(access) if is_current else {}
        if access == "none" and entry.rights.schedule:
            fields |= WITHDRAWN
        if replace(entry.rights, **fields).timed and self.gallery.zone() is None:
            raise RightsError("dates and hours need the time zone; set it first, under Box")
        self.gallery.set_rights({entry.id: fields})
        self.tell("Saved." if is_current else "They may not enter. Nothing else was changed.")
        return f"/people/{entry.id}"

    def _fields(self, access: str) -> dict[str, Any]:
        texts = {name: self.field(name).strip() or "none" for name in ("card", "consent")}
        if access != "none":
            texts |= {name: self._when(name) for name in ("from", "until")}
            texts["schedule"] = "always" if access == "always" else self.field("schedule").strip()
            if texts["schedule"] in ("", "none"):
                raise RightsError("write the hours, like mon-fri 08:00-18:00")
        fields = read_fields(texts)
        if pin := self.field("pin"):
            fields["pin"] = self.gallery.pin_digest(pin)
        elif "no_pin" in self.form:
            fields["pin"] = None
        return fields

    def _when(self, name: str) -> str:
        day, hour = self.field(name), self.field(f"{name}_time")
        if hour and not day:
            raise RightsError(f"the time for {name!r} needs a day too")
        return f"{day} {hour}".strip() or "none"


class Portrait(_AboutPeople):
    is_use = False

    def get(self, person_id: str) -> None:
        crops = self.gallery.encoded_crops(self.entry(person_id))
        self.show_jpeg(as_jpeg(crop_from_bytes(crops[len(crops) // 2], 0).image, quality=88))


class Rename(_AboutPeople):
    async def submit(self, person_id: str) -> str:
        person = self.gallery.rename(int(person_id), self.field("name"))
        self.tell(f"The name is now {person.name}.")
        return f"/people/{person.id}"


class Remove(_AboutPeople):
    async def submit(self, person_id: str) -> str:
        self.field("sure")
        person = await self.work(lambda: self.gallery.remove(int(person_id)))
        self.site.drop_backup()
        self.tell(f"{person.name} is removed.")
        return "/people"


class Release(Handler):
    async def submit(self) -> str:
        self.field("sure")
        self.tell("Grants are released." if release_grants(self.gallery) else "None were held.")
        return "/people"


def _form_of(rights: Rights) -> dict[str, str]:
    """What the form shows. Sent back as it is, it changes nothing."""
    access = {None: "none", ALWAYS: "always"}.get(rights.schedule, "schedule")
    form = {
        "access": access,
        "schedule": str(rights.schedule) if access == "schedule" else "",
        "card": str(rights.card or ""),
        "consent": str(rights.consent or ""),
    }
    for name, limit in ("from", rights.valid_from), ("until", rights.valid_until):
        form[name], form[f"{name}_time"] = _day_and_hour(limit, is_end=name == "until")
    return form


def _day_and_hour(limit: datetime | None, *, is_end: bool) -> tuple[str, str]:
    if limit is None:
        return "", ""
    if limit.time() == time():  # An end at midnight reads best as the last whole day.
        return str(limit.date() - timedelta(is_end)), ""
    return str(limit.date()), limit.time().isoformat("seconds" if limit.second else "minutes")
