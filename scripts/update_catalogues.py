"""Adds the console's new texts to its catalogues, and drops those that are no longer used."""

from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_file
from babel.messages.pofile import read_po, write_po

from tickwork import web
from tickwork.sources.registry import SOURCES
from tickwork.sources.webhook import Webhook
from tickwork.steps.registry import STEPS
from tickwork.web.language import LANGUAGES, catalogue, catalogue_path
from tickwork.web.model_forms import schema_of

WEB = Path(web.__file__).parent
TRANSLATED = [language for language in LANGUAGES if language != "en"]
_METHODS = {".py": "python", ".html": "jinja2.ext:babel_extract"}
_OPTIONS = {"extensions": "jinja2.ext.do", "silent": "false", "newstyle_gettext": "true"}


def marked_texts() -> dict[tuple[str | None, str], str | tuple[str, ...]]:
    """The id of each marked text, by its context and its singular."""
    files = [file for file in sorted(WEB.rglob("*")) if file.suffix in _METHODS]
    return {(None, hint): hint for hint in _hints()} | {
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


def update(language: str) -> None:
    path, updated = catalogue_path(language), Catalog(language)
    with path.open("rb") as file:
        old = read_po(file)
    texts = marked_texts()
    for (context, singular), text in texts.items():
        if kept := old.get(singular, context):
            updated[text] = kept
        else:
            updated.add(text, context=context)
    with path.open("wb") as file:
        file.write(_header(language).encode())
        write_po(file, updated, width=0, no_location=True, omit_header=True)
    print(f"{path}: {len(texts.keys() - catalogue(language).keys())} to translate")


def _header(language: str) -> str:
    lines = [f"Language: {language}", "Content-Type: text/plain; charset=utf-8", "Plural-Forms: nplurals=1; plural=0;"]
    return 'msgid ""\nmsgstr ""\n' + "".join(f'"{line}\\n"\n' for line in lines) + "\n"


if __name__ == "__main__":
    for language in TRANSLATED:
        update(language)
