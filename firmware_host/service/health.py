"""How the service is, as plain data. It holds no person's name and no secret."""

from dataclasses import dataclass
from pathlib import Path

THERMOMETER = Path("/sys/class/thermal/thermal_zone0/temp")  # the processor's, on a Pi
HOT_C = 80.0  # a Pi slows down from here


@dataclass(frozen=True)
class CameraHealth:
    source: str
    up: bool
    fault: str | None
    fps: float  # of frames looked at; an empty scene needs few
    latency_s: float | None  # the median from capture to verdict, over the last seconds
    size: tuple[int, int] | None  # as delivered
    frames: int
    old_frames: int
    reopenings: int


@dataclass(frozen=True)
class Health:
    ok: bool
    mode: str
    uptime_s: float
    people: int
    temperature_c: float | None
    cameras: dict[str, CameraHealth]
    links: dict[str, bool]
    faults: list[str]

    def summary(self) -> str:
        working = f"{self.mode} mode, cameras: {', '.join(self.cameras)}"
        return "; ".join(self.faults) or working


def temperature_c() -> float | None:
    try:
        return int(THERMOMETER.read_text()) / 1000
    except (OSError, ValueError):
        return None
