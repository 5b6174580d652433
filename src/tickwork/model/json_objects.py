"""JSON objects as people write them."""

from tickwork.model.errors import InvalidInputError
from tickwork.model.values import Json, Variables


def without_repeats(pairs: list[tuple[str, Json]]) -> Variables:
    """An `object_pairs_hook`. Without it, the last of two values would win in silence."""
    values: Variables = {}
    for key, value in pairs:
        if key in values:
            raise InvalidInputError(f'the key "{key[:60]}" is given twice')
        values[key] = value
    return values
