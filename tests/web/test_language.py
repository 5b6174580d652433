import re

import pytest

from scripts.update_catalogues import TRANSLATED, WEB, texts_in
from tickwork.web.language import browser_language, catalogue


@pytest.fixture(scope="module")
def texts():
    return texts_in(WEB)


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
