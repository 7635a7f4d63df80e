"""The phases of a benchmark on a running stack: sign-on, steady load, peak rate and settling."""

import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from statistics import median
from typing import Any

import numpy as np

from databus.benchmark import gauges, readers
from databus.benchmark.traffic import Traffic
from databus.stack.service import StackError
from databus.stack.throwaway import ThrowawayStack
from realtime_engine.telemetry.flood_guard import MIN_SPACING_S

SIGN_ONS_PER_S = 300
WARM_UP_S = 900
SETTLE_S = 120
SHOWN_WITHIN_S = 45
MEMORY_EVERY_S = 10
PEAK_S = 30
FIRST_GUESS_PER_S = 100

Report = dict[str, Any]


class Phases:
    def __init__(self, stack: ThrowawayStack, supervisor_pid: int, traffic: Traffic) -> None:
        self._stack, self._supervisor_pid, self._traffic = stack, supervisor_pid, traffic
        self.metrics = gauges.Metrics(stack)
        self.metrics.read()
        self._processed_before = self.metrics.processed

    @property
    def backlog(self) -> int:
        return self._traffic.sent - (self.metrics.processed - self._processed_before)

    def sign_on(self, buses: int, interval_s: float) -> None:
        """Bring buses into service as fast as their runs are opened."""
        traffic = self._traffic
        for _ in self._each_second(WARM_UP_S):
            if self.backlog <= 2 * traffic.per_s + SIGN_ONS_PER_S:
                if traffic.active == buses:
                    list(self._each_second(2 * interval_s))
                    return
                traffic.active = min(traffic.active + SIGN_ONS_PER_S, buses)
                traffic.per_s = traffic.active / interval_s
        raise StackError(f"Databús fell behind at {traffic.active} vehicles, before the measurement began.")

    def steady(self, buses: int, interval_s: float, seconds: int, downloads: int) -> Report:
        traffic, metrics = self._traffic, self.metrics
        witness, crowds = readers.Witness(self._stack.port, traffic.unseen), readers.crowds(self._stack.port, downloads)
        for reader in (witness, *crowds):
            reader.start()
        traffic.active, traffic.per_s, traffic.timed = buses, buses / interval_s, True
        metrics.read()
        metrics.builds_s.clear()
        began, processed, cpu_s = time.monotonic(), metrics.processed, self._usage(gauges.cpu_s)
        backlogs, memory_mb = [], []
        for second in self._each_second(seconds):
            backlogs.append(self.backlog)
            if second % MEMORY_EVERY_S == 0:
                memory_mb.append(self._usage(gauges.memory_mb))
        traffic.timed, took_s, processed = False, time.monotonic() - began, metrics.processed - processed
        cpu_s = {name: after - cpu_s.get(name, 0) for name, after in self._usage(gauges.cpu_s).items()}
        for crowd in crowds:
            crowd.stopping.set()
        statuses = [dict(crowd.statuses) for crowd in crowds]
        any(not any(traffic.unseen.values()) for _ in self._each_second(SHOWN_WITHIN_S))
        witness.stopping.set()
        witness.join()
        return {
            "processed_per_s": round(processed / took_s, 1),
            "backlog": _trend(backlogs),
            "fix_to_feed_p50_s": witness.percentile_s(0.5),
            "fix_to_feed_p99_s": witness.percentile_s(0.99),
            "vehicles_in_feed": witness.vehicles,
            "build_s": {name: _spread(list(times.values())) for name, times in sorted(metrics.builds_s.items())},
            "longest_build_gap_s": max((_longest_gap(metrics.builds_s[name]) for name in _EVERY_CYCLE), default=0),
            "downloads": _downloads(statuses, took_s),
            **_resources(cpu_s, memory_mb, took_s, processed),
        }

    def peak_per_s(self, buses: int) -> float:
        """Measure the fixes processed a second under a steady backlog. A small fleet may not send enough."""
        self._traffic.active, counts = buses, [(time.monotonic(), self.metrics.processed)]
        for _ in self._each_second(PEAK_S + PEAK_S // 2):
            counts.append((time.monotonic(), self.metrics.processed))
            recent_per_s = max(_rate(counts[-4:]), FIRST_GUESS_PER_S)
            wanted_per_s = max(2 * recent_per_s - self.backlog / 3, 0)
            self._traffic.per_s = min(wanted_per_s, buses / (1.2 * MIN_SPACING_S))
        return round(_rate([count for count in counts if count[0] >= counts[-1][0] - PEAK_S]), 1)

    def settle(self) -> int:
        """Stop sending, and give the number of fixes that are never processed."""
        self._traffic.per_s = 0
        any(self.backlog <= 0 for _ in self._each_second(SETTLE_S))
        return self.backlog

    def _each_second(self, seconds: float) -> Iterator[int]:
        """Yield a count once a second, each time after reading the metrics."""
        began, count = time.monotonic(), 0
        while time.monotonic() - began < seconds:
            time.sleep(1 - (time.monotonic() - began) % 1)
            self.metrics.read()
            yield count
            count += 1

    def _usage(self, gauge: Callable[[Any], float]) -> dict[str, float]:
        return {name: gauge(family) for name, family in gauges.processes(self._stack, self._supervisor_pid).items()}


_EVERY_CYCLE = ("vehicle_positions.pb", "trip_updates.pb")


def _rate(counts: list[tuple[float, int]]) -> float:
    return (counts[-1][1] - counts[0][1]) / (counts[-1][0] - counts[0][0])


def _longest_gap(builds: dict[float, float]) -> float:
    return round(max((after - before for before, after in pairwise(sorted(builds))), default=0), 1)


def _trend(values: list[Any]) -> Report:
    fifths = [round(part.mean()) for part in np.array_split(values, 5) if part.size]
    return {"mean_by_fifth": fifths, "most": round(max(values))}


def _spread(values: list[float]) -> Report:
    return {"median": round(median(values), 2), "most": round(max(values), 2)} if values else {}


def _downloads(statuses: list[dict[int, int]], took_s: float) -> Report:
    whole, unchanged = (sum(each.get(status, 0) for each in statuses) for status in (200, 304))
    failed = sum(sum(each.values()) for each in statuses) - whole - unchanged
    return {"per_s": round((whole + unchanged) / took_s, 1), "whole": whole, "unchanged": unchanged, "failed": failed}


def _resources(cpu_s: dict[str, float], memory_mb: list[dict[str, float]], took_s: float, processed: int) -> Report:
    ours_s = sum(cpu_s.values()) - cpu_s[gauges.GENERATOR]
    return {
        "cpu_ms_per_fix": round(1000 * ours_s / max(processed, 1), 3),
        "memory_mb": _trend([sum(sample.values()) - sample[gauges.GENERATOR] for sample in memory_mb]),
        "services": {
            name: {
                "cpu_percent": round(100 * used_s / took_s, 1),
                "memory_mb": round(max(sample.get(name, 0) for sample in memory_mb)),
            }
            for name, used_s in cpu_s.items()
        },
    }
