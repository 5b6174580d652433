"""Text files that people send: spreadsheets and calendars."""

from tickwork.web.forms import FormError
from tickwork.web.language import N_, _, gettext
from tickwork.web.visit import Visit

MAX_UPLOAD_BYTES = 16 * 1024 * 1024

_ENCODINGS = {
    "utf-8": N_("UTF-8 (the usual one)"),
    "cp932": N_("Japanese Excel (Shift_JIS)"),
    "gb18030": N_("Chinese Excel (GBK)"),
    "utf-16": N_("Unicode text (UTF-16)"),
}


def encoding_options() -> list[tuple[str, str]]:
    return [(name, gettext(label)) for name, label in _ENCODINGS.items()]


def uploaded_text(visit: Visit) -> str:
    """From the fields `file` and `encoding`. Only an editor's file is read."""
    visit.require("editor")
    form = visit.form
    if (upload := form.file("file")) is None:
        raise FormError(_("Choose a file."), "file")
    encoding = form.text("encoding")
    try:
        return upload.file.read().decode(encoding if encoding in _ENCODINGS else "utf-8")
    except UnicodeError:
        raise FormError(
            _("The file is not in this encoding. Choose another, and the file again."), "encoding"
        ) from None
