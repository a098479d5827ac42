"""The audit log, a page at a time or as a spreadsheet."""

from collections.abc import AsyncIterator
from itertools import islice

from edge.errors import AdminError
from firmware_host.admin.handler import Handler
from firmware_host.audit.records import Kind, Place, Pool
from firmware_host.audit.search import Search

_RECORDS_A_PAGE = 50
_LINES_A_PART = 200
_POOLS = {
    "": "Everything",
    Pool.GRANTS: "Grants",
    Pool.REFUSALS: "Refusals",
    Pool.DOOR: "Door and links",
    Pool.ADMIN: "Changes",
}


class _Searching(Handler):
    def choices(self) -> dict[str, str]:
        return {name: self.query(name) for name in ("person", "pool", "day")}

    def search(self) -> Search:
        name, pool, day = self.choices().values()
        if pool not in _POOLS:
            raise AdminError("the log has no such kind of record")
        return Search(
            self.gallery,
            person_id=self.gallery.roster().find(name).id if name else None,
            kinds=[pool] if pool else [],
            days={"on": day or None},
        )


class Log(_Searching):
    async def get(self) -> None:
        search, before = self.search(), self._before()

        def read() -> tuple[list[tuple[object, str]], Place | None]:
            records, last = search.page(_RECORDS_A_PAGE, before)
            return [(record, search.what(record)) for record in records], last

        rows, last = await self.work(read)
        choices = self.choices()
        self.show(
            "log.html",
            search=search,
            rows=rows,
            pools=_POOLS,
            choices=choices,
            damaged=search.counts[Kind.DAMAGED],
            older=last and self.link("/log", **choices, before=" ".join(map(str, last))),
        )

    def _before(self) -> Place | None:
        if not (text := self.query("before")):
            return None
        try:
            boot, uptime_s, token = text.split(" ", 2)
            return self.number(boot, "the place in the log"), float(uptime_s), token
        except ValueError as error:
            raise AdminError("the log has no such page") from error


class Export(_Searching):
    async def get(self) -> None:
        search = self.search()
        lines = search.csv_lines(search.records(newest_first=False))

        async def parts() -> AsyncIterator[bytes]:
            while text := await self.work(lambda: "".join(islice(lines, _LINES_A_PART))):
                yield text.encode()

        await self.download("csv", "text/csv; charset=utf-8", parts())
