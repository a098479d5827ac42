"""The `[robot]` table. It imports nothing slow."""

from dataclasses import dataclass
from typing import Annotated

from edge import limits
from firmware_host.service.schema import Between


@dataclass(frozen=True)
class RobotSettings:
    report_hz: Annotated[int, Between(0, limits.MAX_REPORT_HZ)] = 20
    cpu_percent: Annotated[int, Between(limits.MIN_CPU_PERCENT, limits.MAX_CPU_PERCENT)] | None = (
        None
    )
