import ast
import re

import pytest

from scripts.update_catalogues import TRANSLATED, WEB, marked_texts
from tickwork.sources.registry import SOURCES
from tickwork.steps.registry import STEPS
from tickwork.web.drafts import Draft
from tickwork.web.language import browser_language, catalogue, current_language
from tickwork.web.message_shapes import SHAPES
from tickwork.web.messages import audit_detail, said
from tickwork.web.model_forms import inputs_of

# Their words are Pydantic's, or are put together from several texts.
ASSEMBLED = (
    "must be greater",
    "must be less",
    "must have at most",
    "there is no workspace that",
    "%(place)s runs code",
)


@pytest.fixture
def japanese():
    token = current_language.set("ja")
    yield
    current_language.reset(token)


@pytest.fixture(scope="module")
def texts():
    return marked_texts()


def placeholders(text):
    return set(re.findall(r"%(?:\(\w+\)[sd]|.|$)", text)) - {"%%"}


@pytest.mark.parametrize("language", TRANSLATED)
def test_every_text_is_translated_and_not_fuzzy(texts, language):
    assert len(texts) > 50
    assert [key for key in texts if key not in catalogue(language)] == []


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_translation_uses_only_the_values_that_its_text_has(texts, language):
    for key, translation in catalogue(language).items():
        assert placeholders(translation) <= placeholders("".join(texts.get(key, key[1]))), key


@pytest.mark.parametrize(
    ("header", "language"), [("ja,en;q=0.8", "ja"), ("fr-FR, zh-CN;q=0.9, en;q=0.5", "zh"), ("de", None), ("", None)]
)
def test_the_browsers_first_known_language_is_taken(header, language):
    assert browser_language(header) == language


def test_every_shape_is_of_a_message_that_is_still_said():
    files = [file for file in WEB.parent.rglob("*.py") if file.name != "message_shapes.py"]
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    source = "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
    phrases = {shape: re.split(r'%\(\w+\)s|[,:;"?()]', shape) for shape in SHAPES if not shape.startswith(ASSEMBLED)}
    assert [shape for shape, parts in phrases.items() if any(part.strip() not in source for part in parts)] == []


def test_every_field_of_a_built_in_form_has_a_translated_label(japanese):
    draft = Draft({"steps": []}, is_new=True)
    for kind in STEPS.built_in:
        draft = draft.rearranged(f"add {kind}")
    inputs = [*draft.basics(), *draft.options(), *(each for step in draft.steps() for each in step.inputs)]
    inputs += [each for kind in SOURCES.built_in for each in inputs_of(SOURCES[kind], {}, kind)]
    assert {each.label for each in inputs if each.label.isascii()} == {"ID", "URL", "Cc"}


def test_a_message_inside_another_is_translated_too(japanese):
    assert said('step 2: there is no connection "office"') == "ステップ 2：接続「office」はありません。"


@pytest.mark.parametrize(
    ("thing", "detail", "shown"),
    [
        ("member", "viewer to editor", "閲覧者 → 編集者"),
        ("token", "number 3, admin", "3 番、管理者"),
        ("calendar", "base JP; closed +2027-08-12", "基本の休業日 JP／休業日 +2027-08-12"),
        ("variable_set", "admin", "admin"),
    ],
)
def test_audit_details_are_translated_but_names_are_not(japanese, thing, detail, shown):
    assert audit_detail(detail, thing) == shown
