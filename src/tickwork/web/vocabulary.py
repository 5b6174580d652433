"""What forms call the kinds, keys and choices of a definition. One that is not here goes by its own name."""

from collections.abc import Collection

from babel import Locale

from tickwork.web.language import N_, _, current_language, gettext

# Label and icon.
KINDS = {
    "text": (N_("Compose text"), "document"),
    "email": (N_("Send an email"), "mail"),
    "notify": (N_("Send a chat message"), "bell"),
    "http": (N_("Call a web service"), "link"),
    "save": (N_("Save a file"), "copy"),
    "shell": (N_("Run a shell script"), "server"),
    "command": (N_("Run a program"), "server"),
    "python": (N_("Call a Python function"), "server"),
    "task": (N_("Run a Python task"), "server"),
    "celery": (N_("Send a Celery task"), "server"),
    "gmail": (N_("Gmail"), "mail"),
    "imap": (N_("Mailbox (IMAP)"), "mail"),
    "sheets": (N_("Google Sheets"), "table"),
    "slack": (N_("Slack"), "people"),
    "files": (N_("Files in a folder"), "document"),
    "feed": (N_("News feed (RSS)"), "queue"),
    "json": (N_("Web service (JSON)"), "link"),
    "webhook": (N_("Webhook"), "bolt"),
    "cron": (N_("On set days and times"), "calendar"),
    "every": (N_("At an interval"), "retry"),
    "at": (N_("Once"), "clock"),
    "boot": (N_("When the server starts"), "server"),
}

COMMON_CALENDARS = ("weekends", "JP", "JP:bank", "CN", "TW", "HK", "KR", "SG", "US", "GB", "DE", "FR")
_CALENDARS = {
    "weekends": N_("Saturdays and Sundays only"),
    "JP:bank": N_("Japan: bank holidays"),
    "CN": N_("China: public holidays and make-up working days"),
}

# By key, or by "owner.key" where the key alone would mislead.
_LABELS = {
    "id": N_("ID"),
    "workflow.title": N_("Name"),
    "title": N_("Heading"),
    "description": N_("Description"),
    "enabled": N_("Let schedules and triggers start it"),
    "timeout": N_("Time limit"),
    "retries": N_("Retries after a failure"),
    "retry_delay": N_("Wait before the first retry"),
    "priority": N_("Priority"),
    "concurrency": N_("Most runs at once"),
    "labels": N_("Worker labels"),
    "collaborators": N_("Collaborators"),
    "notify.on": N_("Send a notification on"),
    "notify.to": N_("Send notifications to"),
    "expect_success_within": N_("Warn if no success within"),
    "variables": N_("Variables"),
    "if": N_("Only if"),
    "for_each": N_("Repeat for each of"),
    "batch_size": N_("Batch size"),
    "batch_timeout": N_("Time limit of a batch"),
    "batch_concurrency": N_("Batches at once"),
    "text": N_("Text"),
    "shell": N_("Script"),
    "command": N_("Program and arguments"),
    "python": N_("Function"),
    "task": N_("Task name"),
    "args": N_("Arguments"),
    "kwargs": N_("Keyword arguments"),
    "celery.queue": N_("Celery queue"),
    "celery.wait": N_("Wait for the result"),
    "exchange": N_("Exchange"),
    "routing_key": N_("Routing key"),
    "countdown": N_("Delay"),
    "expires": N_("Expires after"),
    "time_limit": N_("Time limit"),
    "soft_time_limit": N_("Soft time limit"),
    "shadow": N_("Name in the logs"),
    "ignore_result": N_("Keep no result"),
    "app": N_("Python app"),
    "task.items": N_("The task supplies its own items"),
    "one_by_one": N_("Hand the items over one by one"),
    "env": N_("Environment variables"),
    "stdin": N_("Standard input"),
    "cwd": N_("Working folder"),
    "user": N_("Run as user"),
    "environment": N_("Base environment"),
    "parse": N_("Read the output as"),
    "interpreter": N_("Interpreter"),
    "literal": N_("Leave double braces as they are"),
    "http": N_("URL"),
    "url": N_("URL"),
    "method": N_("Method"),
    "query": N_("URL parameters"),
    "gmail.query": N_("Search query"),
    "imap.query": N_("Search query"),
    "headers": N_("Headers"),
    "json": N_("JSON body"),
    "form": N_("Form fields"),
    "body": N_("Body"),
    "files": N_("Files"),
    "file": N_("File"),
    "folder": N_("Folder"),
    "save.name": N_("File name"),
    "connection": N_("Connection"),
    "to": N_("To"),
    "cc": N_("Cc"),
    "subject": N_("Subject"),
    "attachments": N_("Attachments"),
    "label": N_("Label"),
    "items": N_("List of items"),
    "key": N_("Unique key"),
    "time": N_("Creation time"),
    "order": N_("Order"),
    "paging.next": N_("Paging: next URL"),
    "paging.cursor": N_("Paging: token"),
    "paging.param": N_("Paging: token parameter"),
    "paging.page": N_("Paging: page parameter"),
    "paging.first": N_("Paging: first page"),
    "paging.offset": N_("Paging: offset parameter"),
    "paging.more": N_("Paging: flag for more"),
    "path": N_("Folder"),
    "pattern": N_("File names"),
    "recursive": N_("Include subfolders"),
    "settle": N_("Wait until unchanged for"),
    "content": N_("Fetch the content"),
    "spreadsheet": N_("Spreadsheet"),
    "sheet": N_("Sheet"),
    "header_row": N_("Heading row"),
    "channel": N_("Channel"),
    "signature": N_("Signature"),
    "poll": N_("Check every"),
    "max_per_poll": N_("Most items at each check"),
    "start_from": N_("Take items from"),
    "filter": N_("Only if"),
    "every": N_("Interval"),
    "cron": N_("Cron expression"),
    "start": N_("Not before"),
    "end": N_("Not after"),
    "max_runs": N_("Stop after this many runs"),
    "business_day": N_("Working day of the month"),
    "blackout": N_("Periods without runs"),
    "overlap": N_("If the last run has not finished"),
    "max_waiting": N_("Most runs left waiting"),
    "catchup": N_("After the server was down"),
    "spread": N_("Spread the start over"),
}
_HINTS = {
    "workflow.id": N_("Used in addresses and commands. Leave it empty to have one made."),
    "workflow.collaborators": N_("Email addresses, one on each line. They are told when a run fails."),
    "workflow.priority": N_("When runs have to wait, a higher number goes first."),
    "step.id": N_("Later steps use this step's result as {{ steps.ID.result }}."),
    "step.if": N_('A condition, such as: region == "east"'),
    "text.text": N_("Write {{ subject }} to put in the variable “subject”."),
    "trigger.description": N_("The saved sample gets this name too."),
    "trigger.filter": N_('A condition, such as: region == "east"'),
    "trigger.start_from": N_("now, beginning, a date, or how long ago, such as 7d."),
    "schedule.start": N_("A date, with a time if you like: 2027-04-01 09:00"),
    "schedule.end": N_("A date, with a time if you like: 2027-04-01 09:00"),
    "schedule.business_day": N_("1 is the first and -1 the last. It takes a calendar, and * as the day."),
}
_CHOICES = {
    "overlap.queue": N_("Wait for it"),
    "overlap.skip": N_("Skip this time"),
    "overlap.allow": N_("Run alongside it"),
    "overlap.replace": N_("Stop it and start anew"),
    "catchup.latest": N_("Make up the latest run"),
    "catchup.all": N_("Make up every run"),
    "catchup.none": N_("Make up nothing"),
    "on.failure": N_("Failure"),
    "on.recovery": N_("Recovery"),
    "on.output": N_("Any output"),
    "on.success": N_("Success"),
    "on.blocked": N_("Held up"),
    "order.oldest_first": N_("Oldest first"),
    "order.newest_first": N_("Newest first"),
}
_ITEM_FIELDS = {
    **{key: _LABELS[key] for key in ("id", "subject", "to", "cc", "body", "attachments", "text", "channel", "title")},
    **{key: _LABELS[key] for key in ("file", "files", "headers")},
    "from": N_("From"),
    "date": N_("Date"),
    "html": N_("Body as HTML"),
    "name": N_("Name"),
    "link": N_("URL"),
}


def in_order(kinds: Collection[str]) -> list[str]:
    """Those that most people use come first."""
    return [*(kind for kind in KINDS if kind in kinds), *(kind for kind in kinds if kind not in KINDS)]


def kind_label(kind: str) -> str:
    return gettext(KINDS[kind][0]) if kind in KINDS else kind


def kind_icon(kind: str) -> str:
    return KINDS[kind][1] if kind in KINDS else "bolt"


def key_label(key: str, owner: str = "") -> str:
    known = _LABELS.get(f"{owner}.{key}") or _LABELS.get(key)
    return gettext(known) if known else key.replace("_", " ").capitalize()


def key_hint(key: str, owner: str, description: str) -> str:
    """`description` is the model's own. Those of the built-in kinds are in the catalogues."""
    return gettext(_HINTS.get(f"{owner}.{key}", description))


def choice_label(choice: str, key: str) -> str:
    return gettext(_CHOICES[f"{key}.{choice}"]) if f"{key}.{choice}" in _CHOICES else choice


def calendar_label(code: str) -> str:
    """Of a built-in calendar."""
    if code in _CALENDARS:
        return gettext(_CALENDARS[code])
    country = Locale(current_language.get()).territories.get(code)
    return _("%(country)s: public holidays", country=country) if country else code


def item_field_label(name: str) -> str:
    return gettext(_ITEM_FIELDS[name]) if name in _ITEM_FIELDS else name
