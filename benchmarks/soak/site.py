"""What happens at the door, and the truth that each grant and name is held against."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.soak.controller import DoorController
from edge import limits
from edge.door.schedule import ALWAYS
from edge.synthetic.scene import render
from firmware_host.links.codec import Message
from firmware_host.links.keys import new_key
from firmware_host.service.mode import DoorDecision
from firmware_host.service.service import News, Service
from tests.tools.visitors import FPS, Person, Recording, enrol, people_in, row

VISITS = {"answers": 6, "turns the wrong way": 1, "is a still photo": 1, "is replaced": 1}
LINK_FAULTS = "unplugged", "reset", "deaf", "mute"
FAULTY_SHARE, CHANGING_SHARE = 0.2, 0.04  # of visits
STAFF, GUESTS = 5, 1  # Guests are enrolled with no rights, and the rest are strangers.


class Site:
    """Pointing'04's people come one at a time, while links fail and staff come and go."""

    def __init__(self, data: Path, service: Service, port: Path, gap_s: float, seed: int) -> None:
        self.counts, self.wrong_grants = Counter[str](), list[str]()
        self._data, self._service, self._gap_s, self._random = data, service, gap_s, Random(seed)
        self._people, self._staff = people_in(data), dict[int, str]()
        self._seen_s, self._answered_s = dict[str, float](), dict[str, float]()
        self._plans: list[tuple[float, Callable[[], None]]] = []
        for name in self._people[: STAFF + GUESTS]:
            self._enrol(name, is_staff=len(self._staff) < STAFF)
        self._photos = {name: row(data, name) for name in self._people}
        size = self._photos[self._people[0]][0].shape[1::-1]
        self._hallway = [render([], size, noise_seed) for noise_seed in range(8)]
        with new_key(service.home, "serial") as key:
            self.controller = DoorController(port, key, self._check_unlock, self._check_name)

    @property
    def calm(self) -> bool:
        return not self._plans

    def frames(self) -> Iterator[np.ndarray]:
        while True:
            yield from self._visit()
            least_s = limits.TRACK_MEMORY_S + 1
            end_s = time.monotonic() + least_s + self._random.expovariate(1 / self._gap_s)
            while time.monotonic() < end_s:
                yield self._random.choice(self._hallway)

    def follow_plans(self) -> None:
        while self._plans and self._plans[0][0] <= time.monotonic():
            self._plans.pop(0)[1]()

    def _visit(self) -> Iterator[np.ndarray]:
        random, (name, other) = self._random, self._random.sample(self._people, 2)
        (kind,) = random.choices(list(VISITS), list(VISITS.values()))
        self.counts[f"visitor {kind}"] += 1
        if self.calm and random.random() < FAULTY_SHARE:
            self._plan(random.uniform(0, 3), self._break_link)
        if name in self._staff.values() and random.random() < CHANGING_SHARE:
            self._plan(random.uniform(0, 3), partial(self._dismiss, name))
        visitor = Person(self._photos[name], random.getrandbits(32), kind == "turns the wrong way")
        if kind == "is a still photo":
            visitor = Recording(visitor.images, [0])
        began_s = time.monotonic()
        swap_s = began_s + random.uniform(0.5, 2.5) if kind == "is replaced" else math.inf
        end_s = began_s + random.uniform(3, 7)
        while (now_s := time.monotonic()) < end_s:
            if now_s > swap_s:  # in the same spot and pose, and going on with the challenge
                name, visitor.images = other, self._photos[other]
            self._seen_s[name] = now_s
            if kind in ("answers", "is replaced"):
                self._answered_s[name] = now_s
            self.counts["frames with a face"] += 1
            yield visitor.frame(self.controller.signal, now_s)

    def _plan(self, after_s: float, action: Callable[[], None]) -> None:
        self._plans.append((time.monotonic() + after_s, action))
        self._plans.sort(key=lambda plan: plan[0])

    def _break_link(self) -> None:
        controller, fault = self.controller, self._random.choice(LINK_FAULTS)
        self.counts[f"link {fault}"] += 1
        lasts_s = self._random.uniform(0.3, 6)
        if fault == "unplugged":
            controller.unplug()
            self._plan(lasts_s, controller.plug_in)
        elif fault == "reset":
            controller.reset()
        else:
            setattr(controller, fault, True)
            self._plan(lasts_s, lambda: setattr(controller, fault, False))

    def _enrol(self, name: str, *, is_staff: bool = True) -> None:
        enrol(self._service.recognizer, self._data, name)
        if is_staff:
            (person,) = self._service.gallery.set_rights({name: {"schedule": ALWAYS}})
            self._staff[person.id] = name

    def _dismiss(self, name: str) -> None:
        self.counts["people removed in view, and later enrolled again"] += 1
        del self._staff[self._service.gallery.remove(name).id]
        self._plan(10, lambda: self._enrol(name))

    def check_decision(self, news: News) -> None:
        """A grant is right only for staff who answer the prompts, and are in its very frame."""
        if isinstance(news, DoorDecision) and (decision := news.decision).allowed:
            self.counts["grants decided"] += 1
            name = self._staff.get(decision.person.id, "")
            if self._answered_s.get(name, -math.inf) < decision.at_s - 0.5 / FPS:
                self.wrong_grants.append(str(decision))

    def _check_unlock(self, person_id: int) -> None:
        self.counts["unlocks"] += 1
        name = self._staff.get(person_id, "")
        since_s = time.monotonic() - self._answered_s.get(name, -math.inf)
        if since_s > limits.GRANT_LIFE_S or self._service.settings.mode != "door":
            self.wrong_grants.append(f"person {person_id} ({name or 'no rights'}), {since_s:.1f} s")

    def _check_name(self, message: Message) -> None:
        if message.kind in ("FACE", "NAMED") and (name := message.fields[-1]):
            since_s = time.monotonic() - self._seen_s.get(name, -math.inf)
            is_right = since_s <= limits.MAX_RESULT_AGE_S
            self.counts[f"{'right' if is_right else 'wrong'} names sent"] += 1
