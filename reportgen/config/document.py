"""A YAML file as a tree that keeps line numbers and reads every scalar as text.

Text is what makes `no` a column name and `12:30` a time: the schema, not YAML, decides each value's type.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from reportgen.errors import ConfigError
from reportgen.words import quoted

MAX_BYTES = 4 * 2**20
MAX_DEPTH = 32
MAX_VALUES = 500_000  # with every alias written out
MAX_MISTAKES = 200
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
_PATH_HINT = "a backslash in double quotes starts an escape; use single quotes, or / in a path"
_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(slots=True)
class Node:
    value: "str | list[Node] | dict[str, Node]"
    line: int
    null: bool = False  # an empty value, `~` or `null`
    size: int = 1
    height: int = 0

    @property
    def entries(self) -> "dict[str, Node]":
        return self.value if isinstance(self.value, dict) else {}

    @property
    def items(self) -> "list[Node]":
        """A list's items; a single value counts as a list of one."""
        return self.value if isinstance(self.value, list) else [] if self.null else [self]

    def __getitem__(self, key: str) -> "Node":
        return self.entries.get(key) or Node("", self.line, null=True)


@dataclass
class Document:
    name: str
    root: Node = field(default_factory=lambda: Node({}, 1))
    mistakes: set[tuple[int, str]] = field(default_factory=set)

    def complain(self, line: int, what: str) -> None:
        self.mistakes.add((line, what))
        if len(self.mistakes) >= MAX_MISTAKES:  # finding the nearest name for each of thousands would take minutes
            raise ConfigError([*self.problems, f"{self.name}: stopped after {MAX_MISTAKES} problems"])

    @property
    def problems(self) -> list[str]:
        return [f"{self.name}:{line}: {what}" for line, what in sorted(self.mistakes)]

    def refusal(self, line: int, what: str) -> ConfigError:
        self.complain(line, what)
        return ConfigError(self.problems)


def read(path: Path) -> Document:
    document = Document(str(path))
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError([f"{path}: cannot be read: {error.strerror}"]) from error
    if len(content) > MAX_BYTES:
        raise document.refusal(1, f"the file is larger than {MAX_BYTES // 2**20} MB")
    try:
        _Builder(document, yaml.parse(content, _PARSER)).build()
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise document.refusal(line, f"not readable as text ({error.reason}); save it with UTF-8 encoding") from error
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(document, error, content) from error
    return document


def _syntax_error(document: Document, error: yaml.MarkedYAMLError, content: bytes) -> ConfigError:
    line = error.problem_mark.line if error.problem_mark else 0
    text = b"".join(content.splitlines()[line : line + 1])
    if "nesting depth" in str(error.problem):  # the parser looks ahead, and can meet its own limit first
        return document.refusal(line + 1, _TOO_DEEP)
    if b"\t" in text:
        hint = "; indent with spaces, not tabs"
    elif b"\\" in text and "quoted scalar" in str(error.context):
        hint = f"; {_PATH_HINT}"
    elif b"\xc2\xa0" in content:
        hint = "; the file holds no-break spaces, which YAML does not take for spaces"
    else:
        hint = "; check the indentation, and quote text that holds `: ` or starts with * % @ or {"
    return document.refusal(line + 1, f"not valid YAML: {error.problem}{hint}")


class _Builder:
    """Works from the parser's events, so that a file past a limit is refused before it is expanded."""

    def __init__(self, document: Document, events: Iterator[yaml.Event]) -> None:
        self.document = document
        self.events = events
        self.anchors: dict[str, Node] = {}
        self.values = 0

    def build(self) -> None:
        roots = (self._node(event, 0) for event in self.events if isinstance(event, yaml.NodeEvent))
        for index, root in enumerate(root for root in roots if not root.null):
            if index:
                raise self.document.refusal(root.line, "a second YAML document starts here; remove the `---`")
            self.document.root = root

    def _node(self, event: yaml.NodeEvent, depth: int) -> Node:
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.document.refusal(line, f"*{event.anchor} is no anchor; quote text that starts with *")
            node = self.anchors[event.anchor]
            self._count(node.size, depth + node.height, line)
            return Node(node.value, line, node.null, node.size, node.height)
        self._count(1, depth, line)
        if (tag := getattr(event, "tag", None)) and tag != "tag:yaml.org,2002:str":
            self.document.complain(line, "YAML tags are not read; quote text that starts with !")
        if isinstance(event, yaml.ScalarEvent):
            if event.style == '"' and re.search(r"[\0\a\b\v\f\x1b]|\r(?!\n)", event.value):
                self.document.complain(line, _PATH_HINT)
                event.value = "?"
            node = Node(event.value, line, null=not event.style and event.value in ("", "~", "null"))
        else:
            children = []
            while isinstance(child := next(self.events), yaml.NodeEvent):
                children.append(self._node(child, depth + 1))
            value = self._mapping(children) if isinstance(event, yaml.MappingStartEvent) else children
            size, height = sum(c.size for c in children), max((c.height for c in children), default=0)
            node = Node(value, line, size=size + 1, height=height + 1)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _count(self, values: int, depth: int, line: int) -> None:
        self.values += values
        if depth > MAX_DEPTH:
            raise self.document.refusal(line, _TOO_DEEP)
        if self.values > MAX_VALUES:
            raise self.document.refusal(line, f"more than {MAX_VALUES:,} values, with aliases written out")

    def _mapping(self, children: list[Node]) -> dict[str, Node]:
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key.value, str):
                self.document.complain(key.line, "a key must be text; quote a value that starts with { or [")
            elif key.value == "<<":
                if not all(isinstance(base.value, dict) for base in value.items):
                    self.document.complain(key.line, "`<<` takes a mapping, such as *anchor")
                for name, entry in (item for base in value.items for item in base.entries.items()):
                    merged.setdefault(name, entry)
            elif key.value in own:
                self.document.complain(key.line, f"{quoted(key.value)} is repeated from line {own[key.value].line}")
            else:
                value.line = key.line
                own[key.value] = value
        return merged | own
