"""Makes the calls in calls.json through the generated client, and writes what came of each to results.json."""

import datetime
import enum
import importlib
import io
import json
import pathlib
import re
import sys
import typing

import attrs
import httpx
from podtrail_client import AuthenticatedClient
from podtrail_client.types import File

SERVER = sys.argv[1]
DOCUMENT = httpx.get(f"{SERVER}/api/v1/openapi.json").json()
OPERATIONS = {one["operationId"]: one for item in DOCUMENT["paths"].values() for one in item.values()}
NEW_VALUE = "FromALaterRelease"


def snake(name):
    return re.sub("[A-Z]", r"_\g<0>", name).lower()


def function_of(operation):
    """A generated name that Python has a use for ends in an underscore."""
    tag, name = operation["tags"][0].lower(), snake(operation["operationId"])
    [module] = [path.stem for path in pathlib.Path("podtrail_client/api", tag).glob("*.py") if path.stem.rstrip("_") == name]
    return importlib.import_module(f"podtrail_client.api.{tag}.{module}").sync_detailed


def typed(value, hint):
    """A JSON value as the type that the generated function asks for."""
    if typing.get_origin(hint) is list:
        return [typed(item, typing.get_args(hint)[0]) for item in value]
    if typing.get_args(hint):
        return typed(value, typing.get_args(hint)[0])
    if hint is datetime.datetime:
        return datetime.datetime.fromisoformat(value)
    if hint is File:
        return File(io.BytesIO(value.encode()))
    return hint(value) if isinstance(hint, enum.EnumMeta) else value


def forms_of(schema):
    if "$ref" in schema:
        return forms_of(DOCUMENT["components"]["schemas"][schema["$ref"].split("/")[-1]])
    return [form for one in schema["anyOf"] for form in forms_of(one)] if "anyOf" in schema else [schema]


def later(value, schema):
    """The same answer from a later release: each string from a list of values is new, and each model has another field."""
    form = forms_of(schema)[0]
    if isinstance(value, str) and {"x-extensible-enum", "enum", "const"} & form.keys():
        return NEW_VALUE
    if isinstance(value, list):
        return [later(item, form.get("items", {})) for item in value]
    if isinstance(value, dict) and "properties" in form:
        return {key: later(inner, form["properties"].get(key, {})) for key, inner in value.items()} | {"novelty": 1}
    return value


def unparsed(value, place):
    """The places where the client gave up and kept a plain dict, or met a field that its model lacks."""
    if isinstance(value, list):
        return [found for item in value for found in unparsed(item, place)]
    if not attrs.has(type(value)):
        return []
    fields = [field for field in attrs.fields(type(value)) if field.name != "additional_properties"]
    found = [f"{place}.{name}" for name in value.additional_properties if fields]
    for field in fields:
        inner = getattr(value, field.name)
        if isinstance(inner, dict) and "Any" not in str(field.type):
            found.append(f"{place}.{field.name}")
        found += unparsed(inner, f"{place}.{field.name}")
    return found


def call(name, token, arguments):
    operation = OPERATIONS[name]
    function = function_of(operation)
    hints = {key.rstrip("_"): (key, hint) for key, hint in typing.get_type_hints(function).items()}

    def through(**options):
        given = {hints[snake(key)][0]: typed(value, hints[snake(key)][1]) for key, value in arguments.items()}
        return function(client=AuthenticatedClient(SERVER, token=token, httpx_args=options), **given)

    response = through()
    sent = json.loads(response.content)
    changed = later(sent, operation["responses"]["200"]["content"]["application/json"]["schema"])
    future = through(transport=httpx.MockTransport(lambda _: httpx.Response(response.status_code, json=changed)))
    return {
        "name": name,
        "status": response.status_code,
        "model": type(response.parsed).__name__,
        "sent": sent,
        "read": response.parsed.to_dict(),
        "unparsed": sorted(set(unparsed(response.parsed, name))),
        "laterSent": changed,
        "laterRead": future.parsed.to_dict(),
    }


calls = json.loads(pathlib.Path("calls.json").read_text())
pathlib.Path("results.json").write_text(json.dumps([call(**one) for one in calls]))
