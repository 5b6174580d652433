"""Guards that the launcher can break inside a node, to show that the checker notices."""

from importlib import import_module


def wrap(module, name, replacement):
    """`replacement` is called with the original first."""
    owner = import_module(f"tickwork.{module}")
    *path, name = name.split(".")
    for attribute in path:
        owner = getattr(owner, attribute)
    original = getattr(owner, name)
    setattr(owner, name, lambda *arguments, **options: replacement(original, *arguments, **options))


def positions():
    """Some due times are dropped, and some are stored twice."""

    def plan(original, schedule, *times):
        firing = original(schedule, *times)
        if schedule.overlap == "allow" and firing.entries:
            firing.entries *= (0, 1, 2)[schedule.next_due_at // 1000 % 3]
        return firing

    wrap("engine.scheduler", "plan_firing", plan)


def clock():
    """The node runs ahead of the database's time."""
    for module, name in (("model.clock", "SystemClock.now"), ("store.backends.postgresql", "ServerClock.now")):
        wrap(module, name, lambda original, self: original(self) + 400)


def retries():
    wrap("engine.attempt", "retry_time", lambda original, attempt, *rest: original(max(attempt - 1, 1), *rest))


def steps():
    wrap("engine.worker", "steps_of", lambda *_: ())


def limits():
    wrap("store.queue", "gate_or_none", lambda *_: (None, None))


def guardian():
    wrap("steps.processes.guardian", "Guardian._write", lambda *_: None)


def lease():
    """The guardian is never told when the lease ends."""
    wrap("steps.processes.guardian", "LeaseGuardian.renew", lambda *_: None)


def commits():
    """A webhook's delivery is acknowledged, and not stored."""

    def receive(original, *arguments):
        from tickwork.operations.webhooks import Receipt

        return Receipt(status="queued", run=None)

    wrap("operations.webhooks", "receive_delivery", receive)


def templates():
    """A value is rendered a second time."""
    wrap("steps.processes.inputs", "render", lambda original, text, scope: original(original(text, scope), scope))


GUARDS = {
    each.__name__: each for each in (positions, clock, retries, steps, limits, guardian, lease, commits, templates)
}
