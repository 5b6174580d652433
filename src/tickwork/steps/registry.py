"""The kinds of step. Other packages add theirs to the entry point group `tickwork.steps`."""

from tickwork.model.kinds import Kinds
from tickwork.steps.base import Step

STEPS = Kinds(
    Step,
    "tickwork.steps",
    {
        "text": "tickwork.steps.text:TextStep",
        "shell": "tickwork.steps.shell:ShellStep",
        "command": "tickwork.steps.command:CommandStep",
        "http": "tickwork.steps.http:HttpStep",
        "python": "tickwork.steps.python:PythonStep",
        "task": "tickwork.steps.task:TaskStep",
        "save": "tickwork.steps.save:SaveStep",
        "email": "tickwork.steps.email:EmailStep",
        "notify": "tickwork.steps.notify:NotifyStep",
        "celery": "tickwork.steps.celery:CeleryStep",
    },
)
