import copy
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import quote

import pytest
from pydantic import TypeAdapter, ValidationError

from tickwork.model.templates import (
    Expression,
    References,
    Template,
    TemplateError,
    evaluate,
    render,
    render_value,
    variables_used,
)

SCOPE = {
    "from": "ana@example.com",
    "件名": "<こんにちは>",
    "yes": True,
    "nothing": None,
    "list": [1, "é", None, {"a": False}],
    "order": {"id": 7, "keys": "k"},
    "braces": "{{ from }} a/b",
    "steps": {"greet": {"result": "hi"}},
}


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{ from }} {{ 件名 }}\n", "ana@example.com <こんにちは>\n"),
        ("{{ yes }}|{{ nothing }}|{{ list }}", 'true||[1, "é", null, {"a": false}]'),
        ("{{ braces }}", "{{ from }} a/b"),
        ("{{ order.keys }} {{ list[-1].a }} {{ list[:2] }}", 'k false [1, "é"]'),
        ("{% for k, v in order.items() %}{{ k }}={{ v }};{% endfor %}", "id=7;keys=k;"),
        ("{{ order.get('x', 2) }} {{ from.upper() }}", "2 ANA@EXAMPLE.COM"),
        ("{{ absent | default('-') }}{{ order.items is defined }}{{ 'id' in order }}", "-falsetrue"),
        ("{{ order | tojson }} {{ list | length }}", '{"id": 7, "keys": "k"} 4'),
        ("{{ order == {'id': 7, 'keys': 'k'} }} {{ 1 in list }}", "true true"),
        ("{% raw %}{{.Names | x}}{% endraw %}", "{{.Names | x}}"),
        ("{{ order | dictsort }} {{ dict(order) }}", '[["id", 7], ["keys", "k"]] {"id": 7, "keys": "k"}'),
        ("{{ steps | tojson }} {{ steps.values() | list }}", '{"greet": {"result": "hi"}} [{"result": "hi"}]'),
        ("{{ 'a' ~ yes ~ nothing ~ (1 > 2) }} {{ list | join('/') }}", 'atruefalse 1/é//{"a": false}'),
        ("{{ 2 * 3 ~ '-' ~ 7 // 2 ~ -1 }} {{ -order.id ~ list | length }} {{ 1.55e1 }}", "6-3-1 -74 15.5"),
        ("{{ nothing | trim }}{{ nothing | replace('a', 'b') | upper }}{{ yes | lower }}", "true"),
        ("{{ [yes | default(absent), absent | d(gone) | d(1), (absent) | default(2)] }}", "[true, 1, 2]"),
        ("{{ [absent is not defined, absent if not yes else 0, yes or absent] }}", "[true, 0, true]"),
        ("{{ [nothing, 0, '', order.id is divisibleby order.id, 1 not in list] }}", '[null, 0, "", true, false]'),
        ("a {{- ('x' if not yes) ~ list.0 -}} b {%- set a, b = [1, 2] -%} {{ a + b }}", "a1b3"),
        ("{% for a in list if a is string %}{{ loop.index ~ a ~ loop.last }}{% endfor %}", "1étrue"),
        ("{% with a = order.id, b = 2 %}{{ dict(a=a, b=b) }}{% endwith %}", '{"a": 7, "b": 2}'),
        ("{{ [order, {}] | map(attribute='id', default=0) | list }} {{ [order] | sum(attribute='id') }}", "[7, 0] 7"),
        ("{{ ['5' > 90, ' 95.5' >= 90, 1 < '2' <= 2, '10' < '9'] }}", "[false, true, true, true]"),
        ("{{ [nothing < 3, nothing > 3, not 1 + 2 > list | length and [1] < [2]] }}", "[false, false, true]"),
        ("{{ {'a': 2 > 1, 'b': dict(c=-1 < 0)} if 3 not in list else 0 }}", '{"a": true, "b": {"c": true}}'),
        ("{% set rows = [[1, 2]] %}{{ 'a' 'b' ~ rows.0.1 }}", "ab2"),
        ('{"a": {"b": 1}}', '{"a": {"b": 1}}'),
        ("{% if [] %}{{ absent }}{% endif %}{% for n in range(2) %}{{ n }}{% endfor %}", "01"),
    ],
)
def test_values_render_as_users_expect(template, text):
    assert render(TypeAdapter(Template).validate_python(template), SCOPE) == text


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("absent", '"absent" is missing'),
        ("steps.greet.resalt", '"steps.greet.resalt" is missing; did you mean "result"?'),
        ("order.items", '"order.items" is missing'),
        ("absent | tojson", '"absent" is missing'),
        ("[order.nope]", '"order.nope" is missing'),
        ("absent == 1", '"absent" is missing'),
        ("[absent] if yes", '"absent" is missing'),
        ("{'k': order.nope, 'n': gone | default(1)} | tojson", '"order.nope" is missing'),
        ("yes and absent | tojson", '"absent" is missing'),
        ("yes and absent | length", '"absent" is missing'),
        ("yes and absent | urlencode", '"absent" is missing'),
        ("yes and absent | string", '"absent" is missing'),
        ("yes and dict(a=absent)", '"absent" is missing'),
        ("yes and absent is eq 1", '"absent" is missing'),
        ("yes | default([absent])", '"absent" is missing'),
        ("[order['No. 1']]", "order['No. 1']"),
        ("[list[9]]", "list[9]"),
        ("[order] | map(attribute='di') | join", '"di" is missing from item 1'),
        ("[order, {}] | sum(attribute='id')", '"id" is missing from item 2'),
        ("[] | first ~ 'a'", "no value"),
        ("from > 3", '"ana@example.com" is compared with a number'),
        ("absent > 3", '"absent" is missing'),
        ("1 / 0", "unable to calculate"),
        ("'a' * 10000000000", "too much"),
        ("from | date", "as a date"),
        ("'2027-01-01' | shift(day=1)", "'day'"),
        ("'2027-01-01' | in_zone('Mars/Base')", "Mars/Base"),
    ],
)
def test_errors_name_their_cause(expression, message):
    with pytest.raises(TemplateError, match=re.escape(message)):
        render(f"é {{{{ {expression} }}}}", SCOPE)
    with pytest.raises(TemplateError, match=re.escape(message)):
        evaluate(expression, SCOPE)


@pytest.mark.parametrize(
    "template",
    [
        "{{ list.append(1) }}",
        "{{ order.clear() }}",
        "{{ order._data.clear() }}",
        "{{ steps.get('greet').clear() }}",
        "{{ (steps | items | first)[1].clear() }}",
    ],
)
def test_a_template_cannot_change_its_data(template):
    scope = copy.deepcopy(SCOPE)
    with pytest.raises(TemplateError):
        render(template, scope)
    assert scope == SCOPE


@pytest.mark.parametrize(
    "template",
    [
        "{% set kept = absent %}{{ [kept] }}",
        "{% for each in [1, absent] %}{% endfor %}",
        "{% if yes %}{{ absent | tojson }}{% endif %}",
        "{{ [gone | default(absent)] }}",
    ],
)
def test_a_missing_variable_is_an_error_wherever_it_is_read(template):
    with pytest.raises(TemplateError, match=r"missing|undefined"):
        render(template, SCOPE)


def test_an_error_quotes_the_line_as_its_author_wrote_it():
    with pytest.raises(TemplateError, match=re.escape('in "{{ order.id / 0 }}"')):
        render("{{ [yes,\n yes] }}\n{{ order.id / 0 }}\nend", SCOPE)


@pytest.mark.parametrize("body", ["", "{{ '2027-01-01' | shift(days=1) | date }}"])
def test_an_endless_template_is_stopped(body, monkeypatch):
    monkeypatch.setattr("tickwork.model.template_engine.MAX_CPU_SECONDS", 0.05)
    with pytest.raises(TemplateError, match="too much"):
        render("{% for a in range(99999) %}{% for b in range(99999) %}" + body + "{% endfor %}{% endfor %}", {})


@pytest.mark.parametrize(("opening", "closing"), [("list[", "]"), ("(", ") | default(yes)"), ("yes | default(", ")")])
def test_deep_nesting_is_answered_at_once(opening, closing):
    with suppress(TemplateError):
        assert render("{{ " + opening * 60 + "0" + closing * 60 + " }}", SCOPE) in ("0", "true")


@pytest.mark.parametrize("start", ["{{ 1", "{{ {'a': {'}}': 1}}", "{% set a = 1"])
@pytest.mark.parametrize("link", ["+1", "|upper", ".b", " and 1"])
def test_a_chain_that_would_overflow_the_engines_stack_is_refused(start, link):
    with pytest.raises(TemplateError, match="1,000 words"):
        render(start + link * 50_000 + " }}", {})


@pytest.mark.parametrize(
    "template",
    [
        pytest.param("{% if 0 %}" + "{% elif 0 %}" * 50_000 + "{% endif %}", id="elif"),
        pytest.param("{% set x = 1 %}" + "{% set x = [x] %}" * 50_000 + "{{ x }}", id="set"),
        "{% macro f(x) %}{{ x }}{% endmacro %}",
        "{% for x in [1] recursive -%}{% endfor %}",
        "{% set n = namespace() %}{% set n.x = n %}{{ n }}",
    ],
)
def test_other_ways_to_overflow_the_stack_are_errors(template):
    with pytest.raises(TemplateError):
        render(template, {})


def test_only_inserted_values_are_escaped_and_only_once():
    def escape(text):
        return quote(text, safe="")

    assert render("/a?b={{ from }}&c={{ from | urlencode }}&d={{ from | safe }}", SCOPE, escape=escape) == (
        "/a?b=ana%40example.com&c=ana%40example.com&d=ana%40example.com"
    )


def test_a_lone_expression_keeps_its_type():
    tree = {"a": ["{{ list }}", "{{ order.id }}{{ order.id }}", "{{ {'x': {'y': order}} }}"], "{{ k }}": "{{nothing}}"}
    assert render_value(tree, SCOPE) == {"a": [SCOPE["list"], "77", {"x": {"y": SCOPE["order"]}}], "{{ k }}": None}
    assert render_value(["{{ braces }}", "{{ '}}' }}", "{{ yes }} ", 3], SCOPE) == ["{{ from }} a/b", "}}", "true ", 3]


def test_an_expression_may_wear_braces():
    assert evaluate("{{ order.id > 3 }}", SCOPE) is True
    assert evaluate("list[:1] + [order]", SCOPE) == [1, SCOPE["order"]]


@pytest.mark.parametrize(
    ("kind", "text"),
    [(Template, "{{ a"), (Template, "{{ a | uper }}"), (Expression, "a = 1"), (Expression, "{{ a }} == 1")],
)
def test_mistakes_are_found_at_validation(kind, text):
    with pytest.raises(ValidationError):
        TypeAdapter(kind).validate_python(text)


def test_what_a_template_reads_is_known():
    template = "{{ steps.a.result }}{{ steps['b-c'].result }}{% for n in range(件名) %}{{ n }}{% endfor %}"
    references = References()
    TypeAdapter(Template).validate_python(template, context=references)
    assert references.steps == {"a", "b-c"}
    assert variables_used(template) == {"steps", "件名"}


def test_threads_do_not_see_each_others_renders():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: evaluate("a.n", {"a": {"n": n}}), range(500))) == list(range(500))


@pytest.mark.parametrize(
    ("due_at", "filters", "expected"),
    [
        ("2027-03-01T00:30:00+01:00", "shift(days=-1) | date('%Y年%m月%d日')", "2027年02月28日"),
        ("2027-03-28T09:00:00+02:00", "shift(days=-1)", "2027-03-27T09:00:00+01:00"),
        ("2027-03-28T09:00:00+02:00", "shift(hours=-24)", "2027-03-27T08:00:00+01:00"),
        ("2027-03-27T02:30:00+01:00", "shift(days=1)", "2027-03-28T03:30:00+02:00"),
        ("2027-10-31T02:30:00+01:00", "shift(minutes=10)", "2027-10-31T02:40:00+01:00"),
        ("2027-03-31T09:00:00+02:00", "shift(months=-1)", "2027-02-28T09:00:00+01:00"),
        ("2027-03-31T09:00:00+02:00", "start_of('month')", "2027-03-01T00:00:00+01:00"),
        ("2027-03-01T09:00:00+01:00", "end_of('month')", "2027-03-31T23:59:59+02:00"),
        ("2027-05-02T09:00:00+02:00", "start_of('week') | date", "2027-04-26"),
        ("2027-05-02T09:00:00+02:00", "start_of('quarter') | date", "2027-04-01"),
        ("2027-01-01T20:00:00+01:00", "in_zone('Asia/Tokyo') | date('%d %H:%M')", "02 04:00"),
        ("1970-01-01T02:00:00+01:00", "date('%s %%s')", "3600 %s"),
        ("Mon, 4 Jan 2027 10:00:00 +0900", "shift(days=1)", "2027-01-05T10:00:00+09:00"),
        ("2028-01-31", "shift(months=1)", "2028-02-29"),
    ],
)
def test_dates_follow_the_rules_of_the_runs_zone(due_at, filters, expected):
    assert evaluate(f"run.due_at | {filters}", {"run": {"due_at": due_at, "timezone": "Europe/Berlin"}}) == expected


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("zero == 0 and 0.0 == zero and zero != 1 and 0 <= zero == 0", True),
        ("zero != 0 or zero == '0.0' or zero == false or zero == none", False),
        ("word == 0 or '' == 0", False),
        ("word == true and word != false", True),
        ("zero in [0, 1] and 0 in [zero] and zero not in [1] and not zero in [1]", True),
        ("'ru' in word and 'a' in map and 'b' not in map and 2 in range(3)", True),
        ("map == {'a': [1]} and map.a == [1]", True),
        ("'%s %s|%s|%03d %.1f %s' | format(true, false, none, 7, 1.25 * 2, map)", 'true false||007 2.5 {"a": [1]}'),
        ("'%(a)s %(b)d' | format(a=true, b=2)", "true 2"),
    ],
)
def test_a_programs_output_equals_the_value_that_it_spells_and_format_spells_as_the_rest_do(expression, value):
    assert evaluate(expression, {"zero": "0", "word": "true", "map": {"a": [1]}}) == value


@pytest.mark.parametrize("text", ["5", " 1.5\n", "1,200", "５"])
@pytest.mark.parametrize(
    "template", ["{{ n * 2 }}", "{{ 2 * n }}", "{{ n | trim * 2 }}", "{% if n * 2 > 9 %}{% endif %}"]
)
def test_a_number_in_text_is_not_repeated(template, text):
    with pytest.raises(TemplateError, match=r"is text, .* write \| int or \| float"):
        render(template, {"n": text})


def test_converted_text_is_multiplied_and_other_text_is_repeated():
    assert render("{{ n | int * 2 }} {{ 0.5 * n | float }} {{ '-' * 3 }}", {"n": "5"}) == "10 2.5 ---"
