import pytest
from starlette.datastructures import FormData

from tickwork.sources.base import Source
from tickwork.sources.registry import SOURCES
from tickwork.steps.registry import STEPS
from tickwork.web.drafts import Draft
from tickwork.web.forms import Form, FormError
from tickwork.web.model_forms import apply_form, inputs_of


class Tickets(Source):
    project_key: str
    page_size: int = 20
    closed: bool = True
    tags: list[str] | None = None
    params: dict[str, str] | None = None


def sent(data, **values):
    return apply_form(inputs_of(Tickets, data, "tickets"), Form(FormData(values)), data)


def test_a_new_source_gets_a_form_from_its_model():
    assert [(each.label, each.control, each.required) for each in inputs_of(Tickets, {}, "tickets")] == [
        ("Project key", "line", True),
        ("Page size", "number", False),
        ("Closed", "tick", False),
        ("Tags", "lines", False),
        ("Params", "pairs", False),
    ]
    typed = sent({}, project_key=" OPS ", page_size="５０", tags="a\r\n\r\nb", params="件名： {{ x }}: y")
    assert typed == {
        "project_key": "OPS",
        "page_size": 50,
        "closed": False,
        "tags": ["a", "b"],
        "params": {"件名": "{{ x }}: y"},
    }


def test_an_emptied_value_goes_and_a_key_that_is_not_shown_stays():
    assert sent({"project_key": "A", "page_size": 5, "x": [1]}, page_size="", closed="on") == {
        "project_key": "A",
        "x": [1],
    }


@pytest.mark.parametrize("values", [{"page_size": "many"}, {"params": "no colon"}, {"params": "a: 1\na: 2"}])
def test_what_cannot_be_read_names_its_field(values):
    with pytest.raises(FormError) as refused:
        sent({}, **values)
    assert [refused.value.field] == list(values)


def test_every_built_in_kind_asks_for_what_it_requires():
    for kind in STEPS.built_in:
        [step] = Draft({"steps": []}, is_new=True).rearranged(f"add {kind}").steps()
        assert step.inputs[0].required and step.inputs[0].name.startswith(f"steps[0].{kind}")
    for kind in SOURCES.built_in:
        assert any(each.required for each in inputs_of(SOURCES[kind], {}, kind, under=kind))


def test_steps_move_and_go():
    draft = Draft({"steps": [{"text": each} for each in "abc"]}, is_new=True)
    for command, order in {"up 0": "abc", "up 2": "acb", "down 0": "bac", "remove 1": "ac", "up 9": "abc"}.items():
        assert "".join(step["text"] for step in draft.rearranged(command).data["steps"]) == order
