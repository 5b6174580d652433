"""Tasks that use Django: it is set up in every process, and database connections are treated as around a request."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from tickwork.model.extras import missing_extra
from tickwork.steps.children.loading import in_child
from tickwork.steps.run import Run
from tickwork.tasks.app import Tickwork


def use_django(app: Tickwork, settings: str | None = None) -> None:
    """`settings` is the module to use where DJANGO_SETTINGS_MODULE names none. Django is not loaded yet."""
    if settings is not None:
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", settings)
    app.on_start(load_project)
    app.on_child_start(load_project)
    app.around_run(fresh_connections)


def load_project() -> None:
    """Import the `tasks` module of every installed app, or a node would retire the tasks that nothing imported."""
    try:
        import django  # type: ignore[import-untyped]
    except ImportError:
        raise missing_extra("django", "use_django") from None
    from django.apps import apps  # type: ignore[import-untyped]
    from django.utils.module_loading import autodiscover_modules  # type: ignore[import-untyped]

    # While `AppConfig.ready` runs, the models are loaded, and setting up again would be refused.
    if not apps.models_ready:
        django.setup()
    autodiscover_modules("tasks")


@contextmanager
def fresh_connections(run: Run) -> Iterator[None]:
    _close_old_connections()
    try:
        yield
    finally:
        _close_old_connections()


def _close_old_connections() -> None:
    from asgiref.sync import SyncToAsync
    from django.db import close_old_connections, reset_queries  # type: ignore[import-untyped]

    if _on_an_event_loop():
        # Coroutines of this process share one connection, which another of them may be using.
        return
    # Under DEBUG, Django keeps every query until the next request.
    reset_queries()
    close_old_connections()
    if in_child():
        # The ORM's async calls are made in this thread, which has connections of its own.
        SyncToAsync.single_thread_executor.submit(close_old_connections).result()


def _on_an_event_loop() -> bool:
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
