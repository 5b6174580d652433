"""Hints for names that are nearly right."""

from collections.abc import Iterable


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message, `; did you mean "retries"?`, or nothing when no choice is near."""
    from difflib import get_close_matches

    by_folded = {str(choice).casefold(): choice for choice in choices}
    near = get_close_matches(word[:100].casefold(), by_folded, n=1)
    return f'; did you mean "{by_folded[near[0]]}"?' if near else ""
