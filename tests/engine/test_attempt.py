"""Steps, variables, results and output of one attempt."""

import pytest

from tests.support.waiting import wait_until
from tickwork.model.runs import OUTPUT_HEAD_CHARACTERS, OUTPUT_TAIL_CHARACTERS, run_variables
from tickwork.model.values import MAX_RESULT_BYTES
from tickwork.operations.runs import get_output


def run_once(rig, definition, variables=None):
    rig.apply(definition)
    run_id = rig.start("job", variables)
    rig.node().settle()
    return rig.run(run_id)


def test_steps_see_variables_and_earlier_results_and_the_last_to_run_gives_the_result(rig):
    definition = """
        id: job
        variables: {region: east, subject: none}
        steps:
          - {id: greet, text: "件名は「{{ subject }}」です"}
          - {command: [echo, "{{ steps.greet.result }} {{ region }}"], if: region == "east"}
          - {text: never, if: region == "west"}
    """
    run = run_once(rig, definition, {"subject": "{{ region }} $(id)"})
    assert run.result == "件名は「{{ region }} $(id)」です east"
    assert [step.state for step in run.steps] == ["succeeded", "succeeded", "skipped"]
    assert run.variables == {"region": "east", "subject": "{{ region }} $(id)"}


def test_a_failed_step_is_named_and_the_later_ones_do_not_run(rig):
    run = run_once(rig, "id: job\nsteps: [{text: a}, {id: second, text: '{{ nmae }}'}, {text: c}]")
    assert run.state == "failed"
    assert run.reason.startswith("step second: ")
    assert "nmae" in run.reason
    assert [step.state for step in run.steps] == ["succeeded", "failed", None]


def test_an_items_fields_never_replace_the_workflows_own_but_passed_variables_do():
    item = '{"region": "item", "size": 1, "run": 0, "event": 0}'
    variables = run_variables({"region": "own", "mode": "own"}, '{"mode": "passed"}', item)
    assert variables == {
        "region": "own",
        "mode": "passed",
        "size": 1,
        "event": {"region": "item", "size": 1, "run": 0, "event": 0},
    }


def test_nul_and_broken_utf8_are_stored_safely(rig):
    run = run_once(rig, r"""{id: job, steps: [{shell: 'printf "a\0b\377c"'}]}""")
    assert (run.state, run.result) == ("succeeded", "a\0b\ufffdc")
    assert rig.output(run.id) == "a\ufffdb\ufffdc"


@pytest.mark.parametrize("ending", [{"text": "a\0b\ud800"}, RuntimeError("a\0b\ud800")])
def test_nul_and_lone_surrogates_from_python_are_stored_safely(rig, holder, ending):
    rig.apply("id: job\nsteps: [{task: hold}]")
    run_id = rig.start("job", {"given": "\0\udc80"})
    holder.end(holder.node(), run_id, ending)
    run = rig.run(run_id)
    assert "b\ufffd" in (run.reason or run.result["text"])
    assert run.variables == {"given": "\0\ufffd"}


@pytest.mark.one_database
def test_a_result_past_the_limit_fails_with_its_size(rig, holder):
    rig.apply("id: job\nsteps: [{task: hold}]")
    run_id = rig.start("job")
    holder.end(holder.node(), run_id, "x" * MAX_RESULT_BYTES)
    assert rig.run(run_id).state == "failed"
    assert f"{MAX_RESULT_BYTES:,}" in rig.run(run_id).reason


def test_output_can_be_read_while_it_is_written(rig):
    rig.apply("id: job\nsteps: [{shell: 'echo one; until test -e flag; do sleep 0.05; done; echo two'}]")
    run_id = rig.start("job")
    node = rig.node()
    wait_until(lambda: node.settle(attempts=False) or rig.output(run_id))
    first = get_output(rig.caller, run_id)
    (rig.folder / "flag").touch()
    node.settle()
    rest = get_output(rig.caller, run_id, first.attempt, first.position)
    assert (first.text, first.finished, rest.text, rest.finished) == ("one\n", False, "two\n", True)
    assert get_output(rig.caller, run_id, 1, 2).text == "e\ntwo\n"


def test_huge_output_keeps_its_head_and_its_tail(rig):
    flood = "for i in 1 2 3; do yes | head -c 20000000; sleep 0.15; done"
    run = run_once(rig, f"id: job\nsteps: [{{shell: 'set +o pipefail; echo head; {flood}; echo tail'}}]")
    output = rig.output(run.id)
    assert (run.state, output[:5], output[-5:]) == ("succeeded", "head\n", "tail\n")
    assert output.count("characters omitted") == 1
    assert 0 < len(output) - OUTPUT_HEAD_CHARACTERS - OUTPUT_TAIL_CHARACTERS < OUTPUT_TAIL_CHARACTERS + 100


def test_each_attempts_output_is_kept(rig):
    rig.apply("{id: job, retries: 1, steps: [{shell: 'echo try $N; false', env: {N: '{{ run.attempt }}'}}]}")
    run_id = rig.start("job")
    rig.run_for(20, rig.node(), step=10)
    assert rig.output(run_id) == "try 1\n\n[attempt 2]\ntry 2\n"


LARGE = "id: dump, shell: seq 100000"


@pytest.mark.one_database
@pytest.mark.parametrize(
    ("maker", "reader"),
    [
        (LARGE, "shell: wc -l, stdin: '{{ steps.dump.result }}'"),
        (LARGE, "text: '{{ steps.dump.result | default(0) }}'"),
        (LARGE, "python: 'reader:read'"),
        (LARGE + ", for_each: '[1]'", "text: '{{ steps.dump.result[0] }}'"),
        (LARGE + ", for_each: '[1]', batch_size: 2, one_by_one: true", "text: '{{ steps.dump.result[0] }}'"),
        ("id: dump, text: '{{ item * 3000000 }}', for_each: \"['a', 'b']\"", "text: '{{ steps.dump.result }}'"),
    ],
)
def test_a_step_that_reads_a_cut_result_fails_also_on_a_retry(rig, maker, reader):
    rig.write("def read(run):\n    return run.steps['dump'].get('result')", "reader.py")
    rig.apply(f"{{id: job, retries: 1, steps: [{{{maker}}}, {{{reader}}}]}}")
    run_id = rig.start("job")
    rig.run_for(20, rig.node(), step=10)
    run = rig.run(run_id)
    assert (run.state, run.attempt) == ("failed", 2)
    assert 'the result of step "dump" was too large to keep whole' in run.reason


def test_a_step_that_prints_a_lot_succeeds_and_its_state_can_be_read(rig):
    run = run_once(
        rig, f"{{id: job, steps: [{{{LARGE}}}, {{text: '{{{{ steps.dump.state }}}}'}}, {{shell: seq 100000}}]}}"
    )
    assert (run.state, run.result[:4], run.result[-6:]) == ("succeeded", "1\n2\n", "100000")
