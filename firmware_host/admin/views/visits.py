"""Recent visits, if the owner keeps them."""

from edge.errors import AdminError, VisitError
from edge.results import Reason
from firmware_host.admin.handler import Handler
from firmware_host.admin.views.enrol import Enrolling
from firmware_host.audit.wording import REASONS
from firmware_host.sources.photos import decode_photo
from firmware_host.visits.store import KeptVisit

_VISITS_A_PAGE = 24


class _AboutVisits(Handler):
    def describe(self, visit: KeptVisit) -> tuple[str, str, str]:
        """The name if any, why there is none, and when."""
        entry = self.gallery.roster().entries.get(visit.person_id or 0)
        when = f"{self.local(visit.moment.time_s):%a %d %b %H:%M}{'?' * bool(visit.moment.doubt)}"
        return entry.name if entry else "", REASONS.get(visit.reason, ""), when


class Visits(_AboutVisits):
    def get(self) -> None:
        visits = self.site.visits.recent()
        first = self.number(self.query("from") or "0", "the place in the list")
        after = first + _VISITS_A_PAGE
        self.show(
            "visits.html",
            days=self.site.visits.days,
            rows=[(visit, *self.describe(visit)) for visit in visits[first:after]],
            more=after < len(visits) and self.link("/visits", **{"from": after}),
        )

    async def submit(self) -> str:
        self.site.visits.keep_for(days := self.number(self.field("days"), "the days"))
        self.tell("Saved." if days else "All kept visits are erased, and no more are kept.")
        return "/visits"


class Visit(_AboutVisits, Enrolling):
    def get(self, token: str) -> None:
        visit, _ = self.site.visits.find(token)
        name, why, when = self.describe(visit)
        self.show("visit.html", visit=visit, name=name, why=why, when=when)

    async def submit(self, token: str) -> str:
        visit, views = self.site.visits.find(token)
        if visit.reason == Reason.SPOOF:
            raise AdminError("this looked like a print or a screen, so it cannot be enrolled")
        return await self.enrol(map(decode_photo, views))


class Picture(Handler):
    is_use = False

    def get(self, token: str, number: str) -> None:
        _, views = self.site.visits.find(token)
        if int(number) >= len(views):
            raise VisitError("the visit has no such picture")
        self.show_jpeg(views[int(number)])


class Erase(Handler):
    async def submit(self, token: str) -> str:
        self.site.visits.erase(token)
        self.tell("The visit is erased.")
        return "/visits"
