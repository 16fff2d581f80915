"""Turns the DuckDB SQL that every measurement is written in into another engine's.

sqlglot does the grammar. An engine's `Dialect` spells the few functions whose meaning must be kept exactly.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError
from sqlglot.tokenizer_core import TokenType

from reportgen.errors import CannotCheck
from reportgen.sources.cache import digest
from reportgen.sources.sql import literal

# What DuckDB's `trim` takes off.
SPACES = " \xa0\u1680" + "".join(map(chr, range(0x2000, 0x200B))) + "\u202f\u205f\u3000"
LONGEST_NAME = 63  # bytes; PostgreSQL cuts a longer one short, which could make two alike
_SPELLED = "spelled_"

Spelling = str | Callable[..., str]  # a format with a field for each argument, or a function of the arguments


def verbatim(sql: str) -> str:
    """Marks SQL that is already in the engine's dialect."""
    return f"verbatim({literal(sql)})"


@dataclass(frozen=True)
class Dialect:
    name: str  # as sqlglot knows it
    functions: Mapping[str, Spelling]  # by DuckDB's name, and `checksum` for `TableReader.checksum`
    rewrite: Callable[[exp.Expr, Callable[[exp.Expr], str]], str | None]  # a node's SQL, where sqlglot's will not do

    def translate(self, sql: str) -> str:
        try:
            tree = self._parse(sql)
            for index, node in reversed(list(enumerate(tree.walk()))):  # children before their parents
                _standardise(node, index)
                if (spelled := self._spell(node)) is not None:
                    if node is tree:
                        return spelled
                    node.replace(exp.Var(this=spelled))
            return self._write(tree)
        except SqlglotError as error:
            raise CannotCheck(f"a measurement cannot be put to {self.name}: {str(error).splitlines()[0]}") from error

    def _parse(self, sql: str) -> exp.Expr:
        duckdb = sqlglot.Dialect.get_or_raise("duckdb")
        tokens = duckdb.tokenize(sql)
        for token, following in zip(tokens, tokens[1:], strict=False):  # noqa: RUF007
            is_call = token.token_type == TokenType.VAR and following.token_type == TokenType.L_PAREN
            if is_call and token.text.lower() in ("hash", *self.functions):
                token.text = _SPELLED + token.text.lower()  # so that its arguments are left as they stand
        (tree,) = duckdb.parser().parse(tokens, sql)
        assert tree
        return tree

    def _write(self, node: exp.Expr) -> str:
        return node.sql(self.name, copy=False, unsupported_level=ErrorLevel.RAISE)

    def _spell(self, node: exp.Expr) -> str | None:
        if not isinstance(node, exp.Anonymous):
            return self.rewrite(node, self._write)
        if node.name == "verbatim":
            return str(node.expressions[0].name)
        if not node.name.startswith(_SPELLED):
            return None
        name, arguments = node.name.removeprefix(_SPELLED), [self._write(each) for each in node.expressions]
        if name == "hash":  # it only ever tells rows apart, which the values themselves do at least as well
            return arguments[0] if len(arguments) == 1 else f"ROW({', '.join(arguments)})"
        spelling = self.functions[name]
        return spelling.format(*arguments) if isinstance(spelling, str) else spelling(*arguments)


def _standardise(node: exp.Expr, index: int) -> None:
    """Takes back the liberties that DuckDB allows."""
    if isinstance(node, exp.Identifier) and len(node.name.encode()) > LONGEST_NAME:
        node.set("this", f"_{digest(node.name)}")
    elif isinstance(node, exp.Subquery) and not node.alias and isinstance(node.parent, exp.From | exp.Join):
        node.set("alias", exp.TableAlias(this=exp.to_identifier(f"_rows{index}")))
