"""Parses the query language, for both the query bar and --where. `language` says what the terms mean.

A query is terms with spaces between them. A term is `field:value,value` or bare words, and a leading `-` negates it.
"""

import re
from typing import NamedTuple, Self

from cuelens.core.errors import CueLensError

_QUOTED = r'"(?:[^"]|"")*"'
_TERM = re.compile(rf'(?:{_QUOTED}|[^\s"])+')
FIELD_NAME = r"[^\W\d][\w.-]*"  # any other name needs quotation marks
_FIELD = re.compile(rf"({_QUOTED}|{FIELD_NAME}):")
_VALUE = re.compile(rf'(?:{_QUOTED}|[^,"])+')


class Value(str):
    """One value of a term, without its quotation marks. It remembers what stood inside them."""

    written: str

    def __new__(cls, written: str) -> Self:
        value = super().__new__(cls, _unquote(written))
        value.written = written
        return value

    def unquoted_places(self, sign: str) -> list[int]:
        """Returns the positions at which a character stands that was written outside all quotation marks."""
        matches = re.finditer(f"{_QUOTED}|({re.escape(sign)})", self.written)
        return [len(_unquote(self.written[: match.start()])) for match in matches if match[1]]


class Term(NamedTuple):
    """One condition of a query."""

    field: str | None  # None for words to search for
    values: tuple[Value, ...]  # the term holds if any one of them does
    negated: bool = False


def parse(query: str) -> list[Term]:
    """Returns the query's terms. Raises CueLensError for an unclosed quotation mark, or a field without a value."""
    query = _straighten_quotes(query)
    if query.count('"') % 2:
        raise CueLensError("The query has a quotation mark that is never closed.")
    terms = []
    for text in _TERM.findall(query):
        negated = text.startswith("-") and len(text) > 1
        if negated:
            text = text[1:]
        field = _FIELD.match(text)
        values = tuple(map(Value, _VALUE.findall(text, field.end() if field else 0)))
        if field and not values:
            raise CueLensError(f'"{text}" needs a value after the colon. For an empty one, write {field[0]}"".')
        if values:
            terms.append(Term(_unquote(field[1]) if field else None, values, negated))
    return terms


def quote(value: str) -> str:
    """Returns the value written so that it parses back to itself."""
    return value if re.fullmatch(r'[^\s",:“”-][^\s",:“”]*', value) else quoted(value)


def quoted(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'


def unfinished(query: str) -> tuple[str, str | None, str]:
    """Splits a query that is being typed into the part to keep, the last term's field, and its value so far."""
    query = _straighten_quotes(query)
    closed = query + '"' if query.count('"') % 2 else query
    last_term = next((term for term in _TERM.finditer(closed) if term.end() == len(closed)), None)
    if last_term is None:
        return query, None, ""
    start = last_term.start() + 1 if last_term[0].startswith("-") else last_term.start()
    field = _FIELD.match(closed, start)
    if field is None:
        return query[:start], None, query[start:]
    value = next((value for value in _VALUE.finditer(closed, field.end()) if value.end() == len(closed)), None)
    if value is None:
        return query, _unquote(field[1]), ""
    return query[: value.start()], _unquote(field[1]), _unquote(value[0])


def _straighten_quotes(query: str) -> str:
    """Accepts the curly quotation marks of pasted text, unless the query has straight ones too."""
    return query if '"' in query else query.replace("“", '"').replace("”", '"')


def _unquote(text: str) -> str:
    return re.sub(_QUOTED, lambda quoted: quoted[0][1:-1].replace('""', '"'), text)
