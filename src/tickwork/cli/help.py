"""`tickwork --help`: the commands under headings, each with its whole first line."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Start": ("init", "serve", "worker", "next", "import"),
    "Workflows": ("apply", "export", "list", "pause", "resume", "reset", "tasks", "tune", "schema"),
    "Runs": ("run", "runs", "queue", "show", "logs", "cancel", "retry", "backfill", "why", "forecast"),
    "Triggers and other applications": ("trigger", "set", "calendar", "connection", "recording", "alerts", "notify"),
    "People": ("user", "token", "workspace", "plan", "audit"),
}
LAST_SECTION = "The installation"
"""For every command that is not named above."""


class SectionedGroup(TyperGroup):
    # Typer keeps the classes of these two arguments private.
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        shown = {name: command for name, command in self.commands.items() if not command.hidden}
        width = max(map(len, shown))
        others = [name for name in shown if not any(name in names for names in SECTIONS.values())]
        for title, names in {**SECTIONS, LAST_SECTION: others}.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), shown[name].get_short_help_str(200)) for name in names])
