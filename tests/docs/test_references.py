import re

import pytest

from scripts.write_references import commands_page
from tests.docs.manual import ROOT, code_spans
from tickwork.definitions.faults import keys_of
from tickwork.definitions.triggers import AppTrigger, Schedule, WebhookTrigger
from tickwork.definitions.workflow import Workflow
from tickwork.model.durations import parse_duration
from tickwork.model.settings import Settings
from tickwork.sources.registry import SOURCES
from tickwork.sources.webhook import Webhook
from tickwork.steps.registry import STEPS


def test_the_page_of_commands_is_current():
    is_current = (ROOT / "docs/commands.md").read_text("utf-8") == commands_page()
    assert is_current, "run: python -m scripts.write_references"


def test_the_table_of_settings_has_every_setting_with_its_default():
    table = (ROOT / "docs/running.md").read_text("utf-8")
    shown = dict(re.findall(r"(?m)^\| `TICKWORK_(\w+)` \| `?(.*?)`? \|", table))
    defaults = {name.upper(): field.default for name, field in Settings.model_fields.items()}
    assert set(shown) == {*defaults, *re.findall(r"Also `TICKWORK_(\w+)`", commands_page())}
    for name, default in defaults.items():
        if isinstance(default, str):
            assert shown[name] == default
        elif isinstance(default, int | float):
            assert parse_duration(shown[name]) == default


@pytest.fixture(scope="module")
def words_in_code():
    return {
        word for page in ROOT.glob("docs/*.md") for span in code_spans(page) for word in re.findall(r"\w+", span.text)
    }


def test_the_manual_names_every_key_of_a_workflow(words_in_code):
    kinds = [kinds[kind] for kinds in (STEPS, SOURCES) for kind in kinds.built_in]
    keys = {
        key for model in (Workflow, Schedule, AppTrigger, WebhookTrigger, Webhook, *kinds) for key in keys_of(model)
    }
    assert keys - words_in_code - {"source"} == set()
