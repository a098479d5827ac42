"""Who is logged in. Sessions live in memory, so a restart ends them."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from edge import limits


@dataclass(eq=False)
class Session:
    stamp: str = field(repr=False)  # of the password that began it
    begun_s: float
    used_s: float
    token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    csrf: str = field(default_factory=secrets.token_urlsafe, repr=False)
    notices: list[str] = field(default_factory=list)  # for the next page
    may_test_until_s: float = 0.0


class Sessions:
    def __init__(self, now_s: Callable[[], float] = time.monotonic) -> None:
        self._now_s = now_s
        self._by_token: dict[str, Session] = {}

    def begin(self, stamp: str) -> Session:
        if len(self._by_token) >= limits.MAX_SESSIONS:
            self.end(min(self._by_token.values(), key=lambda session: session.used_s))
        session = Session(stamp, self._now_s(), self._now_s())
        self._by_token[session.token] = session
        return session

    def find(self, token: str, stamp: str, *, is_use: bool) -> Session | None:
        """What a page asks for by itself is no use, or an open live view would never time out."""
        if (session := self._by_token.get(token)) is None:
            return None
        now_s = self._now_s()
        if (
            session.stamp != stamp
            or now_s - session.used_s > limits.SESSION_IDLE_S
            or now_s - session.begun_s > limits.SESSION_LONGEST_S
        ):
            self.end(session)
            return None
        if is_use:
            session.used_s = now_s
        return session

    def end(self, session: Session) -> None:
        self._by_token.pop(session.token, None)
