"""The operations figures, for Prometheus."""

from collections.abc import Iterator, Mapping

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from databus.operations.figures import gather


def exposition() -> bytes:
    return generate_latest(_Collector())


class _Collector(Collector):
    def collect(self) -> Iterator[Metric]:
        now = gather()
        queues, workers, tasks = now.queues.items(), now.workers.items(), now.tasks.items()
        yield _gauge("service_up", "Whether it is up", "service", {n: not cause for n, cause in now.causes.items()})
        yield _gauge("feed_age_seconds", "Time since it was built", "feed", now.feed_ages_s)
        yield _gauge("queue_waiting", "Tasks waiting", "queue", {n: load.waiting for n, load in queues})
        yield _gauge("queue_consumers", "Workers consuming it", "queue", {n: load.consumers for n, load in queues})
        yield _gauge("worker_up", "Whether it still reports", "worker", {n: not each.silent for n, each in workers})
        yield _gauge("worker_memory_bytes", "Resident memory", "worker", {n: each.memory_bytes for n, each in workers})
        yield _gauge("task_ended_timestamp_seconds", "Its last end", "task", {n: each.ended_at for n, each in tasks})
        yield _gauge("task_duration_seconds", "Its last duration", "task", {n: each.duration_s for n, each in tasks})
        yield _gauge("task_failures", "Failures in a row", "task", {n: each.failures_in_a_row for n, each in tasks})
        for name, meaning, value in (
            ("messages_waiting", "Telemetry in the inbox", now.messages_waiting),
            ("runs_in_progress", "Runs under way", now.runs_in_progress),
            ("failed_tasks", "Failed calls on record", now.failed_tasks),
            ("schedule_days_left", "Days until the schedule runs out", now.schedule_days_left),
        ):
            if value is not None:
                yield GaugeMetricFamily(f"databus_{name}", meaning, value)
        messages = CounterMetricFamily("databus_messages", "Telemetry, by what became of it", labels=["outcome"])
        for outcome, count in now.messages.items():
            messages.add_metric([outcome], count)
        yield messages


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float | None]) -> Metric:
    gauge = GaugeMetricFamily(f"databus_{name}", meaning, labels=[label])
    for key, value in values.items():
        if value is not None:
            gauge.add_metric([key], value)
    return gauge
