"""The kinds of form control: how each shows a value as text, and reads it back."""

import json
import re
from typing import Literal

from tickwork.model.values import Json, to_json
from tickwork.web.forms import Form, FormError
from tickwork.web.language import _

Control = Literal["line", "text", "duration", "number", "tick", "choice", "choices", "lines", "pairs", "json"]

MAX_JSON_BYTES = 1024 * 1024
_PAIR = re.compile(r"([^:：=＝]+)[:：=＝](.*)")


def fits(control: Control, value: Json) -> bool:
    """Whether the control could show the value, and give it back unharmed."""
    if value is None or control == "json":
        return True
    if control in ("lines", "choices"):
        return all(each and _is_line(each) for each in (value if isinstance(value, list) else [value]))
    if control == "pairs":
        return isinstance(value, dict) and all(
            name and _is_line(name) and _is_line(each) and not _PAIR.match(f"_{name}") for name, each in value.items()
        )
    if control in ("tick", "number"):
        return isinstance(value, int)
    return isinstance(value, str) and (control == "text" or _is_line(value))


def show(control: Control, value: Json) -> str:
    if value is None:
        return ""
    if control == "json":
        return json.dumps(value, ensure_ascii=False, indent=2)
    if control == "pairs":
        return "\n".join(f"{name}: {each}" for name, each in value.items())
    if control == "tick":
        return "on" if value else ""
    # A browser gives every line end back alike.
    return "\n".join(value) if isinstance(value, list) else re.sub(r"\r\n?", "\n", str(value))


def typed(control: Control, form: Form, name: str) -> str:
    return "\n".join(form.all(name)) if control == "choices" else form.exact(name)


def read(control: Control, form: Form, name: str) -> Json:
    """None if it was left empty."""
    text = typed(control, form, name)
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if control == "tick":
        return bool(text)
    if control == "choices":
        return lines
    if not lines:
        return None
    if control == "number":
        return form.number(name)
    if control == "json":
        return read_json(text, name)
    if control == "pairs":
        return _read_pairs(lines, name)
    return lines if control == "lines" else text if control == "text" else text.strip()


def read_json(text: str, name: str) -> Json:
    try:
        value = json.loads(text)
        to_json(value, name, MAX_JSON_BYTES)
    except (ValueError, RecursionError) as error:
        raise FormError(_("This cannot be read as JSON: %(detail)s", detail=error), name) from None
    return value


def _read_pairs(lines: list[str], name: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for line in lines:
        if not (match := _PAIR.fullmatch(line)):
            raise FormError(_("Write “%(line)s” as name: value.", line=line[:60]), name)
        if (key := match[1].strip()) in pairs:
            raise FormError(_("“%(name)s” is there twice.", name=key[:60]), name)
        pairs[key] = match[2].strip()
    return pairs


def _is_line(value: Json) -> bool:
    return isinstance(value, str) and value == value.strip() and "\n" not in value and "\r" not in value
