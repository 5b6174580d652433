"""The workflows that the nodes run, as plain facts for the checker and as a file for Tickwork."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain, cycle, product

OVERLAPS = ("queue", "skip", "allow", "replace")
CATCHUPS = ("latest", "all", "none")
ENDLESS_TICKS = 300
# These jobs are long enough to be still at work when their frozen worker's lease ends.
LONG_JOBS = ("long-shell", "long-python")


@dataclass(frozen=True)
class Schedule:
    id: str
    period: int = 1000
    phase: int = 0
    """It is due whenever the milliseconds since the epoch, less this, are a multiple of the period."""
    overlap: str = "skip"
    catchup: str = "latest"
    max_waiting: int = 2

    def definition(self):
        start = datetime.fromtimestamp(self.phase / 1000, UTC).isoformat()
        is_cron = (self.period, self.phase) == (1000, 0)
        timing = {"cron": "* * * * * *"} if is_cron else {"every": f"{self.period}ms", "start": start}
        policies = {"overlap": self.overlap, "catchup": self.catchup, "max_waiting": self.max_waiting}
        return {"id": self.id, "timezone": "UTC", **timing, **policies}


@dataclass(frozen=True)
class Workflow:
    id: str
    steps: list
    schedules: tuple[Schedule, ...] = ()
    parts: int = 1
    """Its steps or batches, which go one after another."""
    retries: int = 0
    gate: str | None = None
    limit: int = 1
    can_succeed: bool = True
    more: dict = field(default_factory=dict)

    def definition(self):
        triggers = [schedule.definition() for schedule in self.schedules]
        limit = {"concurrency": {"limit": self.limit, "key": self.gate}} if self.gate else {}
        retries = {"retries": self.retries, "retry_delay": "200ms"}
        return {"id": self.id, "triggers": triggers, "steps": self.steps, **retries, **limit, **self.more}


def shell(ticks, part=0, before="", after="", **env):
    facts = ("workflow", "trigger", "id", "attempt", "due_at")
    label = "".join(f"{{{{ run.{fact} }}}}|" for fact in facts) + str(part)
    env = {"LABEL": label, "TICKS": ticks, "RUN": "{{ run.id }}", **env}
    return {"shell": f"{before}. ./job.sh{after}", "env": env}


def workflows(quick_schedules, long_job_ticks, source_url):
    work = {"python": "ledger_jobs:work"}
    policies = list(product(OVERLAPS, CATCHUPS))
    # A replaced run costs a new Python child, so a crowd of them would leave no processor for the rest.
    policies = chain(policies, cycle(each for each in policies if each[0] != "replace"))
    quick = [
        Schedule(f"s{number}", 1000, number // 12 % 4 * 250, *next(policies), 20) for number in range(quick_schedules)
    ]
    slow = tuple(Schedule(overlap, overlap=overlap, catchup="all") for overlap in OVERLAPS)
    one, three = (Schedule("s", 2000),), tuple(Schedule(f"s{number}") for number in range(3))
    fails_once = shell(0, 2, after=' && [ "$ATTEMPT" -gt 1 ]', ATTEMPT="{{ run.attempt }}")
    batches = {"parts": [0, 1, 2, 3], "ticks": 1, "fails_once_at": 2}
    receive = [shell(0, TEXT="{{ text }}")]
    source = {"json": {"url": source_url, "key": "id"}, "poll": "500ms", "start_from": "beginning"}
    return [
        Workflow("quick", [work], tuple(quick[::2])),
        Workflow("quick-retried", [work], tuple(quick[1::2]), retries=2),
        Workflow("slow", [shell(12)], slow),
        Workflow("long-shell", [shell(long_job_ticks, UNTIL="calm")], one, retries=1, gate="long"),
        Workflow("long-python", [work], one, retries=1, more={"variables": {"ticks": long_job_ticks}}),
        Workflow("shared-shell", [shell(3)], three, gate="shared", limit=2),
        Workflow("shared-python", [work], three, retries=1, gate="shared", limit=2, more={"variables": {"ticks": 2}}),
        Workflow("steps", [shell(1, 0), shell(1, 1), fails_once], one, parts=3, retries=3),
        Workflow("batches", [{**work, "for_each": "parts"}], one, parts=4, retries=3, more={"variables": batches}),
        Workflow(
            "hangs", [shell(ENDLESS_TICKS, UNTIL="over")], one, retries=1, can_succeed=False, more={"timeout": 0.4}
        ),
        Workflow("cancelled", [shell(ENDLESS_TICKS, UNTIL="over")], retries=1, can_succeed=False, more={"timeout": 2}),
        Workflow("bad-result", [{"python": "ledger_jobs:bad_result"}], one, retries=1, can_succeed=False),
        Workflow("polled", receive, retries=1, more={"triggers": [{"id": "in", "filter": "size > 0", **source}]}),
        Workflow("hooked", receive, retries=1, more={"triggers": [{"id": "in", "webhook": {}}]}),
    ]


def as_file(workflows, schedules_enabled=True):
    definitions = [each.definition() | {"enabled": schedules_enabled or not each.schedules} for each in workflows]
    return "\n---\n".join(json.dumps(each, indent=1) for each in definitions)
