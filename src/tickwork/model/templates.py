"""Users' templates and expressions. A value goes in as data, and is never rendered a second time."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, ValidationInfo

from tickwork.model.errors import InvalidInputError, StepError
from tickwork.model.spelling import suggestion
from tickwork.model.template_allowance import TOO_MUCH
from tickwork.model.template_tags import OPENING, STRING, Tag, find_tags
from tickwork.model.values import Json

_STEP_BY_KEY = re.compile(r"""(?<![\w.])steps\s*\[\s*["']([^"']+)["']\s*\]""")
_SLICE = re.compile(r"""\[[^\[\]{}"':]*+:[^\[\]{}"']*+\]""")


class TemplateError(StepError):
    """A template or an expression could not be worked out."""


@dataclass(slots=True)
class References:
    """Given as the context of a validation, it gathers the steps that the templates read."""

    steps: set[str] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class _Outline:
    """What can be told from a template without rendering it."""

    names: frozenset[str]
    words: frozenset[str]
    """Everything that could be a name."""
    steps: frozenset[str]
    filters: frozenset[str]
    methods: frozenset[str]
    source: str
    """What the engine is given."""
    is_one_expression: bool


def is_template(text: str) -> bool:
    return "{" in text and OPENING.search(text) is not None


def render(template: str, scope: Mapping[str, Json], *, escape: Callable[[str], str] | None = None) -> str:
    """`escape` is applied to each inserted value, and not to the text around it."""
    if not is_template(template):
        return template
    from tickwork.model.template_engine import ENGINE

    with _explained(template, scope):
        return ENGINE.render(_outline(template).source, _values(template, scope), _zone(scope), escape)


def render_key(template: str, scope: Mapping[str, Json]) -> str:
    """As `render`, with the little fuel that a concurrency key gets."""
    if not is_template(template):
        return template
    from tickwork.model.template_engine import KEY_ENGINE

    with _explained(template, scope):
        return KEY_ENGINE.render(_outline(template).source, _values(template, scope), None, None)


def render_value(tree: Json, scope: Mapping[str, Json]) -> Json:
    """Render the strings of a JSON tree, but not its keys. A lone `{{ expression }}` keeps its value's type."""
    if isinstance(tree, str):
        if is_template(tree) and _outline(tree).is_one_expression:
            return _value_of(tree, scope)
        return render(tree, scope)
    if isinstance(tree, Mapping):
        return {key: render_value(each, scope) for key, each in tree.items()}
    if isinstance(tree, list | tuple):
        return [render_value(each, scope) for each in tree]
    return tree


def evaluate(expression: str, scope: Mapping[str, Json]) -> Json:
    """The result may share parts with `scope`."""
    return _value_of(_as_template(expression), scope)


def variables_used(template: str) -> frozenset[str]:
    """The top-level names that a template reads: `steps` for `{{ steps.greet.result }}`."""
    return _outline(template).names if is_template(template) else frozenset()


def _value_of(template: str, scope: Mapping[str, Json]) -> Json:
    from tickwork.model.template_engine import ENGINE

    with _explained(template, scope):
        return ENGINE.evaluate(_outline(template).source, _values(template, scope), _zone(scope))


def _as_template(expression: str) -> str:
    """Braces around an expression are not needed, but people write them."""
    expression = expression.strip()
    template = expression if expression.startswith("{{") else f"{{{{ {expression} }}}}"
    if not _outline(template).is_one_expression:
        raise TemplateError('write one expression, without braces: region == "east"')
    return template


def _values(template: str, scope: Mapping[str, Json]) -> dict[str, Json]:
    from tickwork.model.template_values import view

    outline = _outline(template)
    # `self` is a word of the template language. An item's field of that name is `event.self`.
    return {name: view(scope[name], outline.methods) for name in outline.words if name in scope and name != "self"}


def _zone(scope: Mapping[str, Json]) -> str | None:
    run = scope.get("run")
    return run.get("timezone") if isinstance(run, Mapping) else None


def _missing(path: str, scope: Mapping[str, Json]) -> str:
    *parents, name = path.split(".")
    value: Json = scope
    for parent in parents:
        value = value.get(parent) if isinstance(value, Mapping) else None
    hint = suggestion(name, value) if isinstance(value, Mapping) else ""
    return f'variable "{path}" is missing{hint}'


@contextmanager
def _explained(template: str, scope: Mapping[str, Json]) -> Iterator[None]:
    import minijinja

    try:
        yield
    except minijinja.TemplateError as error:
        detail = error.detail or error.message.partition(" (in <")[0]
        if error.kind == "UndefinedError" and (named := re.fullmatch("`(.+)` is undefined", detail)):
            # The engine does not name a key in brackets.
            place = f",{_excerpt(template, error.line)}" if "[...]" in named[1] else ""
            raise TemplateError(f"{_missing(named[1], scope)}{place}") from None
        if error.kind == "OutOfFuel":
            detail = TOO_MUCH
        raise TemplateError(f"template error{_excerpt(template, error.line)}: {detail}") from None
    except (ArithmeticError, AttributeError, RecursionError, TypeError, ValueError) as error:
        # Mostly from a filter that was given the wrong thing.
        raise TemplateError(f"template error: {str(error).rpartition('<locals>.')[2]}") from None


def _excerpt(template: str, line: int | None) -> str:
    return f' in "{template.split(chr(10))[:line][-1].strip()[:80]}"' if line else ""


def _rewritten(template: str, tags: list[Tag]) -> str:
    from tickwork.model.template_rewriting import rewrite

    parts, position = [], 0
    for tag in tags:
        end = tag.end - len("}}")
        parts += [template[position : end - len(tag.code)], rewrite(tag.code, tag.is_statement)]
        position = end
    return "".join(parts) + template[position:]


@lru_cache(maxsize=4096)
def _outline(template: str) -> _Outline:
    from tickwork.model.template_engine import DICT_METHODS, ENGINE

    with _explained(template, {}):
        tags = list(find_tags(template))
        dotted = ENGINE.environment.undeclared_variables_in_str(template, nested=True)
        # The engine overlooks a name that is sliced.
        if (unsliced := _SLICE.sub("[0]", template)) != template:
            dotted |= ENGINE.environment.undeclared_variables_in_str(unsliced, nested=True)
        source = _rewritten(template, tags)
    paths = [tuple(each.split(".")) for each in sorted(dotted)]
    code = " ; ".join(tag.code for tag in tags)
    bare = re.sub(STRING, '""', code)
    called = set(re.findall(r"(\w+)\s*\(", bare))
    names = frozenset(path[0] for path in paths)
    steps = {path[1] for path in paths if path[0] == "steps" and len(path) > 1 and path[1] not in called}
    return _Outline(
        names=names - (called & {"range", "dict", "cycler", "joiner"}),
        words=names.union(re.findall(r"\w+", bare)),
        steps=frozenset(steps.union(_STEP_BY_KEY.findall(code)) if "steps" in names else ()),
        filters=frozenset(re.findall(r"\|\s*(\w+)", bare)),
        methods=DICT_METHODS & called,
        source=source,
        is_one_expression=template.startswith("{{") and len(tags) == 1 and tags[0].end == len(template),
    )


@lru_cache(maxsize=256)
def _is_filter(name: str) -> bool:
    from tickwork.model.template_engine import ENGINE

    return bool(ENGINE.environment.eval_expr("name is filter", name=name))


def check_template(template: str, context: object = None) -> str:
    """Raise InvalidInputError for bad syntax or an unknown filter. `context` is that of the validation, if any."""
    if not is_template(template):
        return template
    try:
        outline = _outline(template)
    except TemplateError as error:
        raise InvalidInputError(f"{error}. To keep braces as text, write {{% raw %}}...{{% endraw %}}") from None
    for name in sorted(outline.filters):
        if not _is_filter(name):
            raise InvalidInputError(f'template error: there is no filter "{name}"')
    if isinstance(context, References):
        context.steps |= outline.steps
    return template


def _check_expression(expression: str, info: ValidationInfo) -> str:
    try:
        check_template(_as_template(expression), info.context)
    except TemplateError as error:
        raise InvalidInputError(str(error)) from None
    return expression


def _check_tree(tree: Json, info: ValidationInfo) -> Json:
    if isinstance(tree, str):
        check_template(tree, info.context)
    elif isinstance(tree, dict | list | tuple):
        for each in tree.values() if isinstance(tree, dict) else tree:
            _check_tree(each, info)
    return tree


Template = Annotated[str, AfterValidator(_check_tree)]
Expression = Annotated[str, AfterValidator(_check_expression)]
TemplateTree = Annotated[Any, AfterValidator(_check_tree)]
"""JSON whose strings are templates, for `render_value`."""
