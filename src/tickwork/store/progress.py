"""What an attempt leaves while it runs: finished steps and batches, and its output."""

from collections.abc import Sequence

from sqlalchemy import BigInteger, ColumnElement, Integer, Text, delete, func, select, tuple_

from tickwork.model.runs import (
    OUTPUT_HEAD_CHARACTERS,
    OUTPUT_TAIL_CHARACTERS,
    WHOLE_STEP,
    OutputChunk,
    StepRecord,
    StepState,
)
from tickwork.store.queue import fit_reason
from tickwork.store.sql import Batch, among, encode_batch
from tickwork.store.tables.runs import output, runs, step_records
from tickwork.store.transaction import Transaction

_record = Batch(
    run_id=BigInteger,
    attempt=Integer,
    step=Integer,
    batch=Integer,
    state=Text,
    started_at=BigInteger,
    finished_at=BigInteger,
    result=Text,
    reason=Text,
    batches=Integer,
)
_claimed_records = (
    _record.select().join(runs, runs.c.id == _record["run_id"]).where(runs.c.attempt == _record["attempt"])
)


def record_steps(tx: Transaction, records: Sequence[StepRecord]) -> None:
    """Keep the latest word on each step and batch, unless a later attempt has taken the run over."""
    latest = {(record.run_id, record.attempt, record.step, record.batch): record for record in records}
    rows = [tuple(each._replace(reason=fit_reason(each.reason)) if each.reason else each) for each in latest.values()]
    statement = tx.upsert(step_records).from_select(list(_record.c), _claimed_records)
    key = step_records.primary_key.columns
    changes = {name: statement.excluded[name] for name in _record.c if name not in key}
    tx.execute(statement.on_conflict_do_update(index_elements=key, set_=changes), {"batch": encode_batch(rows)})


def steps_of(tx: Transaction, run_id: int) -> list[StepRecord]:
    return _records(tx, step_records.c.run_id == run_id)


def whole_steps(tx: Transaction, run_id: int) -> dict[int, StepRecord]:
    """By step, without the batches, of which there may be a great many."""
    found = _records(tx, (step_records.c.run_id == run_id) & (step_records.c.batch == WHOLE_STEP))
    return {record.step: record for record in found}


def failed_batches(tx: Transaction, run_id: int, step: int, most: int) -> list[StepRecord]:
    of_step = (step_records.c.run_id == run_id) & (step_records.c.step == step) & (step_records.c.batch >= 0)
    return _records(tx, of_step & (step_records.c.state == StepState.FAILED.value), most)


def _records(tx: Transaction, which: ColumnElement[bool], limit: int | None = None) -> list[StepRecord]:
    query = select(*(step_records.c[name] for name in StepRecord._fields)).where(which)
    rows = tx.execute(query.order_by(step_records.c.step, step_records.c.batch).limit(limit))
    return [record._replace(state=StepState(record.state)) for record in map(StepRecord._make, rows)]


def batch_progress(tx: Transaction, run_ids: Sequence[int]) -> dict[int, tuple[int, int]]:
    """For each run that has batches: how many are done, out of how many."""
    return _progress(tx, among(step_records.c.run_id, run_ids), step_records.c.run_id)


def step_progress(tx: Transaction, run_id: int) -> dict[int, tuple[int, int]]:
    """As `batch_progress`, for each step of one run."""
    return _progress(tx, step_records.c.run_id == run_id, step_records.c.step)


def _progress(tx: Transaction, which: ColumnElement[bool], by: ColumnElement[int]) -> dict[int, tuple[int, int]]:
    done = (step_records.c.batch >= 0) & (step_records.c.state == StepState.SUCCEEDED.value)
    query = select(by, func.count().filter(done), func.sum(step_records.c.batches)).where(which).group_by(by)
    return {key: (finished, int(total)) for key, finished, total in tx.execute(query) if total is not None}


_chunk = Batch(run_id=BigInteger, attempt=Integer, position=BigInteger, text=Text, ends_at=BigInteger)
# A worker that was cut off for long may report on a run that has been pruned.
_chunks_of_kept_runs = (
    _chunk.select().join(runs, runs.c.id == _chunk["run_id"]).where(runs.c.attempt >= _chunk["attempt"])
)


def append_output(tx: Transaction, chunks: Sequence[OutputChunk]) -> None:
    """Store the chunks, and drop what they push out of their attempt's tail."""
    rows = [(*chunk, chunk.position + len(chunk.text)) for chunk in chunks]
    statement = tx.upsert(output).from_select(list(_chunk.c), _chunks_of_kept_runs).on_conflict_do_nothing()
    tx.execute(statement, {"batch": encode_batch(rows)})
    for run_id, attempt, _, _, ends_at in rows:
        if ends_at > OUTPUT_HEAD_CHARACTERS + OUTPUT_TAIL_CHARACTERS:
            tx.execute(
                delete(output).where(
                    output.c.run_id == run_id,
                    output.c.attempt == attempt,
                    output.c.position >= OUTPUT_HEAD_CHARACTERS,
                    output.c.ends_at <= ends_at - OUTPUT_TAIL_CHARACTERS,
                )
            )


def read_output(tx: Transaction, run_id: int, attempt: int = 0, position: int = 0) -> list[OutputChunk]:
    """The run's output from this place on, over all its attempts."""
    place = (output.c.attempt, output.c.position)
    query = select(output.c.run_id, *place, output.c.text).where(
        output.c.run_id == run_id, tuple_(output.c.attempt, output.c.ends_at) > tuple_(attempt, position)
    )
    chunks = [OutputChunk(*row) for row in tx.execute(query.order_by(*place))]
    if chunks and chunks[0].attempt == attempt and (before := position - chunks[0].position) > 0:
        chunks[0] = chunks[0]._replace(position=position, text=chunks[0].text[before:])
    return chunks
