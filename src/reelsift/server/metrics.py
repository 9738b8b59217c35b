"""Prometheus metrics, summed over the workers through files in PROMETHEUS_MULTIPROC_DIR."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from reelsift import api
from reelsift.server.follower import Follower

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
SECONDS = Histogram(
    "reelsift_request_seconds",
    "The time taken to answer a request.",
    ["route", "status"],
    buckets=[0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3],
    registry=None,
)


@cache
def timer(route: str, status: int) -> Any:
    return SECONDS.labels(route, status)


def render(follower: Follower) -> bytes:
    registry = CollectorRegistry()
    MultiProcessCollector(registry)
    registry.register(_Releases(follower))
    return generate_latest(registry)


class _Releases:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower

    def collect(self) -> Iterator[GaugeMetricFamily]:
        created = GaugeMetricFamily(
            "reelsift_release_created_seconds",
            "When the release that answers was made, in epoch seconds.",
            labels=["pipeline", "release"],
        )
        unreadable = GaugeMetricFamily(
            "reelsift_release_unreadable",
            "1 while the live release cannot be read.",
            labels=["pipeline"],
        )
        for kind in (api.Movies, api.Spam):
            name = kind.pipeline.name
            if live := self._follower.serving.get(kind):
                made = datetime.fromisoformat(live.release.manifest["created"])
                created.add_metric([name, live.release.id], made.timestamp())
            unreadable.add_metric([name], self._follower.is_behind(kind))
        yield from (created, unreadable)
