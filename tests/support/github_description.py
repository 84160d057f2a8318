"""GitHub's OpenAPI description: it pads the fake's replies, and judges requests and replies."""

import json
from functools import cache

from jsonschema import Draft4Validator, validators

from tests.support.components import pinned

_BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}


@cache
def _description():
    return json.loads(pinned("api.github.com.json").read_text())


def _resolved(node):
    while "$ref" in node:
        _, *keys = node["$ref"].split("/")
        node = _description()
        for key in keys:
            node = node[key]
    return node


def _nullable(keyword):
    def check(validator, value, instance, schema):
        if instance is not None or not schema.get("nullable"):
            yield from Draft4Validator.VALIDATORS[keyword](validator, value, instance, schema)

    return check


_Validator = validators.extend(
    Draft4Validator,
    {
        "$ref": lambda validator, ref, instance, _: validator.descend(
            instance, _resolved({"$ref": ref})
        ),
        **{keyword: _nullable(keyword) for keyword in ("type", "enum", "oneOf", "anyOf", "allOf")},
    },
)


def _schema(holder):
    return _resolved(
        _resolved(holder).get("content", {}).get("application/json", {}).get("schema", {})
    )


def _operation(method, template):
    return _description()["paths"][template][method.lower()]


def padded(method, template, status, value):
    """`value`, with a blank for every required field that it leaves out."""
    return _pad(_schema(_operation(method, template)["responses"].get(str(status), {})), value)


def _pad(schema, value):
    schema = _resolved(schema)
    if isinstance(value, list):
        return [_pad(schema.get("items", {}), item) for item in value]
    if not isinstance(value, dict):
        return value
    # Of several shapes, the first is the usual one.
    # Rules are told apart by type, and come complete.
    is_rule = "type" in value and "login" not in value
    if "oneOf" in schema and not is_rule:
        return _pad(schema["oneOf"][0], value)
    if "anyOf" in schema and "event" in value:
        return _pad({"$ref": f"#/components/schemas/{value['event']}-issue-event"}, value)
    properties = schema.get("properties", {})
    blanks = {
        key: _blank(properties.get(key, {}))
        for key in schema.get("required", [])
        if key not in value
    }
    return {key: _pad(properties.get(key, {}), item) for key, item in (blanks | value).items()}


def _blank(schema):
    schema = _resolved(schema)
    if schema.get("nullable"):
        return None
    return schema["enum"][0] if "enum" in schema else _BLANKS[schema.get("type", "object")]


def _unknown(schema, value):
    """Fields that the description does not name. It allows them, but here they are slips."""
    schema = _resolved(schema)
    if isinstance(value, list):
        for item in value:
            yield from _unknown(schema.get("items", {}), item)
    elif isinstance(value, dict) and (properties := schema.get("properties")):
        for key, item in value.items():
            yield from (
                _unknown(properties[key], item) if key in properties else [f"unknown field {key}"]
            )


def _faults(schema, value):
    yield from (
        f"{error.json_path}: {error.message}" for error in _Validator(schema).iter_errors(value)
    )
    yield from _unknown(schema, value)


def faults(method, template, query, request, status, reply):
    """Where one exchange departs from the description."""
    operation = _operation(method, template)
    described = map(_resolved, operation.get("parameters", []))
    parameters = {each["name"]: each["schema"] for each in described}
    found = [f"unknown parameter {name}" for name in query.keys() - parameters.keys()]
    for name in query.keys() & parameters.keys():
        value = int(query[name]) if parameters[name].get("type") == "integer" else query[name]
        found += _faults(parameters[name], value)
    if request is not None:
        found += _faults(_schema(operation["requestBody"]), request)
    if str(status) in operation["responses"]:
        found += _faults(_schema(operation["responses"][str(status)]), reply)
    elif status < 400:
        found.append(f"unknown status {status}")
    else:
        # Any path can refuse a token or hit a rate limit, and few say so.
        found += _faults({"$ref": "#/components/schemas/basic-error"}, reply)
    return [f"{method} {template}: {fault}" for fault in found]
