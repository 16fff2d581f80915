"""Turns a document into settings. msgspec validates each value; this walk finds every mistake, with its line."""

import datetime as dt
import math
import re
import types
import typing
from functools import cache
from typing import Any, TypeVar

import msgspec

from reportgen.config.document import Document, Node
from reportgen.config.values import Secret, Settings, Written, expand
from reportgen.errors import UsageError
from reportgen.words import listed, nearest, quoted

S = TypeVar("S", bound=Settings)
SWITCHES = {"on": True, "yes": True, "true": True, "off": False, "no": False, "false": False}
_PLAIN_WORDS = {int: "a whole number", float: "a number", dt.date: "a date such as 2026-08-04"}


class _Invalid(Exception):
    """Raised once the mistake is on the document's list."""


def decode(document: Document, kind: type[S], *, environment: bool) -> S | None:
    """Returns None if the document has a mistake. `environment` says whether `${VAR}` is read."""
    try:
        return typing.cast(S, _Decoder(document, environment).value(document.root, kind, "the file"))
    except _Invalid:
        return None


def switch(node: Node) -> bool | None:
    return SWITCHES.get(node.value.lower()) if isinstance(node.value, str) else None


@cache
def _fields(kind: type[Settings]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(kind)}


def _subclass(kind: Any, base: type) -> bool:
    return isinstance(kind, type) and issubclass(kind, base)


class _Decoder:
    def __init__(self, document: Document, environment: bool) -> None:
        self.document = document
        self.environment = environment

    def value(self, node: Node, kind: Any, key: str) -> Any:
        origin, arguments = typing.get_origin(kind), typing.get_args(kind)
        if origin in (types.UnionType, typing.Union):
            options = [option for option in arguments if option is not types.NoneType]
            if getattr(options[0], "switchable", False) and switch(node) is False:
                return None
            return self.value(node, self._choose(node, options, key), key)
        if origin is typing.Annotated and typing.get_origin(arguments[0]) in (tuple, dict):
            found = self.value(node, arguments[0], key)
            if not found and any(meta.min_length for meta in arguments[1:]):
                raise self._invalid(node, f"{key}: must not be empty")
            return found
        if origin is tuple:
            return tuple(self._each([(item, arguments[0], key) for item in node.items]))
        if origin is dict:
            entries = self._entries(node, key)
            found = self._each([(entry, arguments[1], name) for name, entry in entries.items()])
            return dict(zip(entries, found, strict=True))
        if _subclass(kind, Settings):
            return self._settings(node, kind, key)
        if not isinstance(node.value, str):
            raise self._invalid(node, f"{key}: expected a single value, not a list or a mapping")
        try:
            return self._scalar(node.value, kind)
        except (ValueError, UsageError) as error:
            raise self._invalid(node, f"{key}: {error}") from None

    def _each(self, parts: list[tuple[Node, Any, str]]) -> list[Any]:
        """Decodes all the parts even when one is wrong, so that every mistake is listed."""
        found = []
        for part in parts:
            try:
                found.append(self.value(*part))
            except _Invalid:
                continue
        if len(found) < len(parts):
            raise _Invalid
        return found

    def _choose(self, node: Node, options: list[Any], key: str) -> Any:
        if len(options) == 1:
            return options[0]
        mappings = [option for option in options if _subclass(option, Settings)]
        if len(mappings) > 1:
            by_tag = {option.__struct_config__.tag: option for option in mappings}
            tag_key = mappings[0].__struct_config__.tag_field
            tag = str(self._entries(node, key).get(tag_key, Node("", node.line)).value)
            if tag not in by_tag:
                raise self._invalid(node[tag_key], f"{key}: `{tag_key}` must be {listed(by_tag, 20, 'or')}")
            return by_tag[tag]
        if mappings and isinstance(node.value, dict):
            return mappings[0]
        return next(option for option in options if option not in mappings)

    def _entries(self, node: Node, key: str) -> dict[str, Node]:
        if not isinstance(node.value, dict) and not node.null:
            raise self._invalid(node, f"{key}: expected a mapping of `key: value` lines")
        return node.entries

    def _settings(self, node: Node, kind: type[Settings], key: str) -> Settings:
        if kind.switchable and switch(node):
            node = Node({}, node.line)
        elif kind.shorthand and not isinstance(node.value, dict) and not node.null:
            node = Node({kind.shorthand: node}, node.line)
        fields, entries = _fields(kind), self._entries(node, key)
        for name in entries.keys() - fields.keys() - {kind.__struct_config__.tag_field}:
            if not name.startswith("x-"):  # a place to keep YAML anchors
                self.document.complain(entries[name].line, f"unknown key {quoted(name)}{nearest(name, fields)}")
        given = {name: entry for name, entry in entries.items() if name in fields and not entry.null}
        absent = [f"`{name}`" for name, field in fields.items() if field.required and name not in given]
        if absent:
            self.document.complain(node.line, f"{key}: needs {listed(absent)}")
        values = self._each([(entry, fields[name].type, name) for name, entry in given.items()])
        if absent:
            raise _Invalid
        try:
            return kind(**{fields[name].name: value for name, value in zip(given, values, strict=True)})
        except ValueError as error:
            raise self._invalid(node, f"{key}: {error}") from None

    def _scalar(self, text: str, kind: Any) -> Any:
        if self.environment and kind is not Secret:
            text = expand(text)
        if kind is str:
            return text
        if _subclass(kind, Written):
            return kind.parse(text)
        if kind is bool:
            if text.lower() not in SWITCHES:
                raise ValueError(f"expected true or false, not {quoted(text)}")
            return SWITCHES[text.lower()]
        if typing.get_origin(kind) is typing.Literal:
            if text.strip().lower() not in typing.get_args(kind):
                raise ValueError(f"expected {listed(typing.get_args(kind), 20, 'or')}, not {quoted(text)}")
            return text.strip().lower()
        if kind is dt.date and (parts := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)([T ]00:00:00)?", text.strip())):
            text = f"{parts[1]}-{parts[2]:0>2}-{parts[3]:0>2}"
        try:
            found = msgspec.convert(text, kind, strict=False)
        except msgspec.ValidationError as error:
            base = typing.get_args(kind)[0] if typing.get_origin(kind) is typing.Annotated else kind
            bound = "".join(re.findall(r" [<>]=? \S+", str(error)))
            raise ValueError(f"expected {_PLAIN_WORDS.get(base, 'some text')}{bound}, not {quoted(text)}") from None
        if isinstance(found, float) and not math.isfinite(found):
            raise ValueError(f"expected a number, not {quoted(text)}")
        return found

    def _invalid(self, node: Node, what: str) -> _Invalid:
        self.document.complain(node.line, what)
        return _Invalid()
