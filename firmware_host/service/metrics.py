"""Prometheus metrics. Their labels are cameras, links and reasons, and never people."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.process_collector import ProcessCollector
from prometheus_client.registry import Collector

from edge.door.messages import LinkEvent
from edge.errors import UsageError, cause_of
from firmware_host.service.mode import DoorDecision
from firmware_host.service.service import News, Service
from firmware_host.service.station import View

_LATENCIES_S = 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0
_OF_A_CAMERA = (
    (GaugeMetricFamily, "camera_up", "up", "Whether the camera sends fresh frames"),
    (GaugeMetricFamily, "frames_per_second", "fps", "Frames looked at, over the last seconds"),
    (CounterMetricFamily, "frames", "frames", "Frames looked at"),
    (CounterMetricFamily, "old_frames", "old_frames", "Frames dropped for their age"),
    (CounterMetricFamily, "camera_reopenings", "reopenings", "Tries to reopen the camera"),
)


@contextmanager
def serve_metrics(service: Service) -> Iterator[None]:
    settings, registry = service.settings.metrics, CollectorRegistry()
    assert settings is not None
    registry.register(_HealthCollector(service))
    ProcessCollector(registry=registry)
    latency = Histogram(
        "facespan_decision_latency_seconds",
        "From a frame's capture until its verdicts have been acted on",
        ["camera"],
        registry=registry,
        buckets=_LATENCIES_S,
    )
    decisions = Counter(
        "facespan_door_decisions", "The door's decisions", ["outcome", "reason"], registry=registry
    )
    events = Counter(
        "facespan_link_events", "What the door's links report", ["link", "event"], registry=registry
    )

    def time_view(view: View) -> None:
        latency.labels(view.camera).observe(time.monotonic() - view.captured_s)

    def count(news: News) -> None:
        if isinstance(news, DoorDecision):
            outcome = "allowed" if news.decision.allowed else "refused"
            decisions.labels(outcome, news.decision.reason).inc()
        elif isinstance(news, LinkEvent):
            events.labels(news.link, news.happening).inc()

    try:
        server, thread = start_http_server(settings.port, settings.listen, registry)
    except OSError as error:
        place = f"{settings.listen}, port {settings.port}"
        raise UsageError(f"cannot listen on {place}: {cause_of(error)}") from error
    try:
        with service.views.subscribe(time_view), service.news.subscribe(count):
            yield
    finally:
        server.shutdown()
        server.server_close()
        thread.join()


class _HealthCollector(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        health = self._service.health()
        yield GaugeMetricFamily("facespan_healthy", "Whether there is no fault", health.ok)
        yield GaugeMetricFamily("facespan_people", "How many are enrolled", health.people)
        if (heat_c := health.temperature_c) is not None:
            yield GaugeMetricFamily("facespan_temperature_celsius", "Of the processor", heat_c)
        links = GaugeMetricFamily("facespan_link_up", "Whether the link works", labels=["link"])
        for name, up in health.links.items():
            links.add_metric([name], up)
        yield links
        for kind, name, field, meaning in _OF_A_CAMERA:
            family = kind(f"facespan_{name}", meaning, labels=["camera"])
            for camera, figures in health.cameras.items():
                family.add_metric([camera], getattr(figures, field))
            yield family
