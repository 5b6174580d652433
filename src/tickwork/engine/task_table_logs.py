"""Copies the output and the errors of interval workflows into their rows' `logs`."""

from collections.abc import Sequence

from tickwork.engine.options import Ended, Watcher
from tickwork.engine.programs import Program
from tickwork.model.runs import FAILURES, OutputChunk
from tickwork.model.values import storable
from tickwork.store.task_table import MAX_LOG_LINES, LogLine, append_lines, take_unfinished_lines
from tickwork.store.transaction import Transaction


class RowLogger(Watcher):
    def output_written(self, tx: Transaction, chunks: Sequence[tuple[OutputChunk, Program]]) -> None:
        texts: dict[tuple[int, str], str] = {}
        continuing = []
        for chunk, program in chunks:
            if _is_row(program):
                key = program.version.workflow_id, f"{chunk.run_id}/{chunk.attempt}"
                texts[key] = texts.get(key, "") + chunk.text
                if chunk.position:
                    continuing.append(key)
        beginnings = take_unfinished_lines(tx, continuing)
        lines = []
        for (workflow_id, writer), text in texts.items():
            *whole, rest = (beginnings.get(writer, "") + text).rsplit("\n", MAX_LOG_LINES + 1)[-MAX_LOG_LINES - 1 :]
            lines += [LogLine(workflow_id, line.rstrip("\r")) for line in whole]
            if rest:
                lines.append(LogLine(workflow_id, rest, writer))
        append_lines(tx, lines)

    def attempts_ended(self, tx: Transaction, ended: Sequence[Ended]) -> None:
        lines = [
            LogLine(outcome.claim.workflow_id, storable(f"run {outcome.claim.run_id} {outcome.state}: {reason}"))
            for outcome, program in ended
            if (reason := outcome.reason) and outcome.state in FAILURES and _is_row(program)
        ]
        append_lines(tx, lines)


def _is_row(program: Program) -> bool:
    return sum(1 for trigger in program.data.get("triggers", ()) if trigger.get("every")) == 1
