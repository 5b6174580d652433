"""The JSON Schema of workflow files, from the models that read them. It tells shapes; only `apply` tells sense."""

import json

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from tickwork.definitions.schedule import SCHEDULE_KINDS
from tickwork.definitions.step_list import MAX_STEPS
from tickwork.definitions.triggers import AppTrigger, Schedule, WebhookTrigger
from tickwork.definitions.workflow import MAX_TRIGGERS, Workflow
from tickwork.model.spec import Spec
from tickwork.sources.registry import SOURCES
from tickwork.steps.registry import STEPS

_NULL = {"type": "null"}


class _AsWritten(GenerateJsonSchema):
    """Allows the looser ways of writing that the reader allows."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        written = super().function_before_schema(schema)
        if "json_schema_input_schema" in schema or schema["schema"]["type"] == "model-fields":
            return written
        # What such a validator does in a workflow: it takes one value for a list, and nothing for an empty one.
        if written.get("type") == "array":
            return {"anyOf": [written, written["items"], _NULL]}
        return {"anyOf": [written, _NULL]} if written.get("type") == "object" or "$ref" in written else written

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def workflow_schema() -> JsonSchemaValue:
    """With every kind of step and source that is installed."""
    models: list[type[Spec]] = [Workflow, Schedule, AppTrigger, WebhookTrigger, *STEPS.values(), *SOURCES.values()]
    found, shared = models_json_schema([(model, "validation") for model in models], schema_generator=_AsWritten)
    references = {model: reference for (model, _), reference in found.items()}
    definitions = shared["$defs"]

    def take(model: type) -> JsonSchemaValue:
        taken: JsonSchemaValue = definitions.pop(references[model]["$ref"].rpartition("/")[2])
        return taken

    app_trigger = take(AppTrigger)
    del app_trigger["properties"]["source"]
    app_trigger["properties"] |= {kind: references[source] for kind, source in SOURCES.items()}
    app_trigger |= {"required": ["id"], "description": "Polls another application."}
    definitions["Trigger"] = {
        "anyOf": [
            {**take(Schedule), "oneOf": [{"required": [kind]} for kind in SCHEDULE_KINDS]},
            {**app_trigger, "oneOf": [{"required": [kind]} for kind in SOURCES]},
            take(WebhookTrigger),
        ]
    }
    workflow, trigger = take(Workflow), {"$ref": "#/$defs/Trigger"}
    steps = {"anyOf": [references[step] for step in STEPS.values()]}
    workflow["properties"] |= {
        "triggers": {"anyOf": [{"type": "array", "items": trigger, "maxItems": MAX_TRIGGERS}, trigger, _NULL]},
        "steps": {"type": "array", "items": steps, "minItems": 1, "maxItems": MAX_STEPS},
    }
    return {"$schema": _AsWritten.schema_dialect, **workflow, "title": "Tickwork workflow", "$defs": definitions}


def schema_text() -> str:
    return json.dumps(workflow_schema(), ensure_ascii=False, indent=2) + "\n"
