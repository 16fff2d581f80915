"""The JSON Schema of the config and the notes, for editors."""

from typing import Any

import msgspec.inspect

from reportgen.config.decode import SWITCHES
from reportgen.config.values import VARIABLE, Settings, Written

_FROM_ENVIRONMENT = {"type": "string", "pattern": VARIABLE.pattern}


def json_schema(kind: type[Settings]) -> dict[str, Any]:
    """msgspec describes the settings; the shorthands that `decode` accepts are added to that."""
    definitions: dict[str, Any] = {}
    _describe(msgspec.inspect.type_info(kind), definitions)
    root = definitions.pop(kind.__name__)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": definitions}


def _describe(info: msgspec.inspect.Type, definitions: dict[str, Any]) -> dict[str, Any]:
    match info:
        case msgspec.inspect.Metadata():
            return _describe(info.type, definitions)
        case msgspec.inspect.UnionType():
            return {"anyOf": [_describe(option, definitions) for option in info.types]}
        case msgspec.inspect.VarTupleType():
            item = _describe(info.item_type, definitions)
            return {"anyOf": [{"type": "array", "items": item, "minItems": info.min_length or 0}, item]}
        case msgspec.inspect.DictType():
            values = _describe(info.value_type, definitions)
            return {"type": "object", "additionalProperties": values, "minProperties": info.min_length or 0}
        case msgspec.inspect.StructType():
            if info.cls.__name__ not in definitions:
                definitions[info.cls.__name__] = _settings(info, definitions)
            return {"$ref": f"#/$defs/{info.cls.__name__}"}
        case msgspec.inspect.CustomType() if issubclass(info.cls, Written):
            written = {"type": "string", "pattern": f"^(?:{info.cls.pattern})$"}
            return {"description": info.cls.expected, "anyOf": [written, _FROM_ENVIRONMENT]}
        case msgspec.inspect.LiteralType():
            return {"enum": list(info.values)}
        case msgspec.inspect.IntType() | msgspec.inspect.FloatType():
            bounds = {key: bound for key, bound in (("minimum", info.ge), ("maximum", info.le)) if bound is not None}
            number = {"type": "integer" if isinstance(info, msgspec.inspect.IntType) else "number", **bounds}
            return {"anyOf": [number, _FROM_ENVIRONMENT]}
        case msgspec.inspect.BoolType():
            return {"enum": [True, False, *SWITCHES]}
        case msgspec.inspect.DateType():
            return {"type": "string", "format": "date"}
        case msgspec.inspect.NoneType():
            return {"type": "null"}
    return {"type": ["string", "number", "boolean"]}  # every scalar is read as text


def _settings(info: msgspec.inspect.StructType, definitions: dict[str, Any]) -> dict[str, Any]:
    assert issubclass(info.cls, Settings)
    properties = {field.encode_name: _describe(field.type, definitions) for field in info.fields}
    required = [field.encode_name for field in info.fields if field.required]
    if info.tag_field:
        properties[info.tag_field] = {"const": info.tag}
        required.append(info.tag_field)
    mapping = {
        "type": "object",
        "properties": properties,
        "required": required,
        "patternProperties": {"^x-": {}},
        "additionalProperties": False,
    }
    others = [properties[info.cls.shorthand]] if info.cls.shorthand else []
    others += [{"enum": [True, False, *SWITCHES]}] if info.cls.switchable else []
    description = " ".join((info.cls.__doc__ or "").split())
    return {"description": description, **({"anyOf": [mapping, *others]} if others else mapping)}
