"""Adds the console's untranslated texts to one catalogue of each language, and drops from it those no longer used.

    python scripts/update_catalogues.py AREA [PATH...]

With paths, only the texts of those modules, templates and folders are added.
"""

import sys
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_file
from babel.messages.pofile import read_po, write_po

from tickwork.sources.registry import SOURCES
from tickwork.sources.webhook import Webhook
from tickwork.steps.registry import STEPS
from tickwork.web.language import LANGUAGES, LOCALE_FOLDER, catalogue
from tickwork.web.model_forms import schema_of

WEB = LOCALE_FOLDER.parent
TRANSLATED = [language for language in LANGUAGES if language != "en"]
_METHODS = {".py": "python", ".html": "jinja2.ext:babel_extract"}
_OPTIONS = {"extensions": "jinja2.ext.do", "silent": "false", "newstyle_gettext": "true"}


def texts_in(*paths: Path) -> dict[tuple[str | None, str], str | tuple[str, ...]]:
    """The id of each marked text, by its context and its singular."""
    files = [file for path in paths for file in sorted([path, *path.rglob("*")]) if file.suffix in _METHODS]
    hints = _hints() if WEB / "vocabulary.py" in [file.resolve() for file in files] else []
    return {(None, hint): hint for hint in hints} | {
        (context, text if isinstance(text, str) else text[0]): text
        for file in files
        for _, text, _, context in extract_from_file(_METHODS[file.suffix], file, DEFAULT_KEYWORDS, options=_OPTIONS)
    }


def _hints() -> list[str]:
    """Forms show the descriptions of the built-in steps' and sources' settings."""
    models = [Webhook, *(kinds[kind] for kinds in (STEPS, SOURCES) for kind in kinds.built_in)]
    schemas = [each for schema in map(schema_of, models) for each in (schema, *schema.get("$defs", {}).values())]
    fields = [field for schema in schemas for field in schema.get("properties", {}).values()]
    return [field["description"] for field in fields if "description" in field]


def update(area: str, paths: list[Path]) -> None:
    used, wanted = texts_in(WEB), texts_in(*paths or [WEB])
    for language in TRANSLATED:
        path = LOCALE_FOLDER / language / f"{area}.po"
        updated = Catalog(language, header_comment="", project="Tickwork", fuzzy=False)
        if path.exists():
            with path.open("rb") as file:
                for message in read_po(file):
                    key = message.context, message.id[0] if message.pluralizable else message.id
                    if key in used and key in catalogue(language):
                        updated[message.id] = message
        missing = [key for key in wanted if key not in catalogue(language)]
        for key in missing:
            updated.add(wanted[key], context=key[0])
        with path.open("wb") as file:
            file.write(_header(language).encode())
            write_po(file, updated, width=None, no_location=True, omit_header=True)
        print(f"{path}: {len(missing)} to translate")


def _header(language: str) -> str:
    lines = [f"Language: {language}", "Content-Type: text/plain; charset=utf-8", "Plural-Forms: nplurals=1; plural=0;"]
    return 'msgid ""\nmsgstr ""\n' + "".join(f'"{line}\\n"\n' for line in lines) + "\n"


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    update(sys.argv[1], [Path(each) for each in sys.argv[2:]])
