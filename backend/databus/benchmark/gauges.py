"""What can be read off a running stack: its metrics, its published files, and its processes."""

from collections import defaultdict
from contextlib import suppress

import psutil
import requests
from prometheus_client.parser import text_string_to_metric_families

from databus.stack.throwaway import ThrowawayStack
from feed.publishing import files
from realtime_engine.fleet.outcomes import Outcome

GENERATOR = "generator"


class Metrics:
    def __init__(self, stack: ThrowawayStack) -> None:
        self._stack = stack
        self.outcomes: dict[str, int] = {}
        self.builds_s: defaultdict[str, dict[float, float]] = defaultdict(dict)  # by file, then by when it ended

    @property
    def processed(self) -> int:
        """The fixes that went all the way through tracking."""
        return self.outcomes.get(Outcome.ACCEPTED, 0) + self.outcomes.get(Outcome.NO_RUN, 0)

    def read(self) -> None:
        bearer = {"Authorization": f"Bearer {self._stack.folder.secret('metrics')}"}
        reply = requests.get(f"{self._stack.url}/metrics", headers=bearer, timeout=60)
        reply.raise_for_status()
        values: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for family in text_string_to_metric_families(reply.text):
            values[family.name] = {"".join(sample.labels.values()): sample.value for sample in family.samples}
        self.outcomes = {name: int(count) for name, count in values["databus_messages"].items()} or self.outcomes
        for feed in files.REALTIME_FEEDS:
            task = f"schedule_engine.tasks.{'refresh' if feed == 'alerts' else 'build'}_{feed}"
            if ended_at := values["databus_task_ended_timestamp_seconds"].get(task):
                self._note_build(feed, ended_at - values["databus_task_duration_seconds"][task], ended_at)

    def _note_build(self, feed: str, began_at: float, ended_at: float) -> None:
        for form in ("pb", "json"):
            placed_at = (self._stack.folder.root / "published" / files.realtime(feed, form)).stat().st_ctime
            if began_at <= placed_at <= ended_at:
                self.builds_s[f"{feed}.{form}"][ended_at] = placed_at - began_at


def processes(stack: ThrowawayStack, supervisor_pid: int) -> dict[str, list[psutil.Process]]:
    """The processes of each service, children included, and also those of the supervisor and the benchmark."""
    found = {GENERATOR: [psutil.Process()], "up": [psutil.Process(supervisor_pid)]}
    for pid_file in sorted((stack.folder.root / "run").glob("*.pid")):
        with suppress(psutil.NoSuchProcess):
            service = psutil.Process(stack.pid(pid_file.stem))
            found[pid_file.stem] = [service, *service.children(recursive=True)]
    return found


def cpu_s(family: list[psutil.Process]) -> float:
    """The CPU time of a process and its children, including the children that have ended."""
    total = 0.0
    for process in family:
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + (times.children_user + times.children_system) * (len(family) > 1)
    return total


def memory_mb(family: list[psutil.Process]) -> float:
    """The memory of a process and its children. On Linux, a shared page is split among those that share it."""
    total = 0
    for process in family:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
    return total / 1e6
