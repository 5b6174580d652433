"""Text as keyboards and word processors produce it, reduced to one spelling."""

import unicodedata

# NFKC leaves these alone. An input method gives "ー" for the hyphen key and "、" for the comma.
_LOOKALIKES = str.maketrans(
    dict.fromkeys("‐‒–—―−ー", "-") | {"、": ",", "〜": "~", "∗": "*"} | dict.fromkeys("\ufeff\u200b\u200e\u200f", "")
)


def plain(text: str) -> str:
    """Return the text in half-width capitals, with single spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    return " ".join(text.upper().split())
