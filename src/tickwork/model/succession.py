"""A schedule without an id is named after its timing, so an edit renames it. This says which it has become."""

import re
from collections.abc import Collection, Mapping

# As `Schedule.name` makes them.
_OWN_NAME = re.compile(r"(?:cron|every)(?:-.*)?-[0-9a-f]{8}|every-[0-9][0-9dhms]*")


def successors(old_names: Collection[str], new_kinds: Mapping[str, str]) -> dict[str, str]:
    """New names by old ones. `new_kinds` has the kind of each trigger after the edit, by name.

    Only a pair that cannot be mistaken counts: the one such schedule that went, and the one that came.
    """
    went = [name for name in old_names if name not in new_kinds and _OWN_NAME.fullmatch(name)]
    came = {name: kind for name, kind in new_kinds.items() if kind in ("cron", "every") and name not in old_names}
    groups = [(went, list(came))] + [
        ([name for name in went if name.startswith(kind)], [name for name in came if came[name] == kind])
        for kind in ("cron", "every")
    ]
    return {old[0]: new[0] for old, new in groups if len(old) == len(new) == 1}
