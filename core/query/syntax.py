"""The query language's one parser, behind both the query bar and --where."""

import re
from typing import NamedTuple

from cuelens.core.errors import CueLensError

_QUOTED = r'"(?:[^"]|"")*"'
_TERM = re.compile(rf'(?:{_QUOTED}|[^\s"])+')
_FIELD = re.compile(rf"({_QUOTED}|[^\W\d][\w.-]*):")
_VALUE = re.compile(rf'(?:{_QUOTED}|[^,"])+')


class Term(NamedTuple):
    field: str | None  # None for words to search for
    values: tuple[str, ...]  # any one of them may hold
    negated: bool = False


def parse(query: str) -> list[Term]:
    query = _straighten(query)
    if query.count('"') % 2:
        raise CueLensError("The query has a quotation mark that is never closed.")
    terms = []
    for text in _TERM.findall(query):
        negated = text.startswith("-") and len(text) > 1
        text = text[negated:]
        field = _FIELD.match(text)
        values = tuple(map(_unquote, _VALUE.findall(text, field.end() if field else 0)))
        if field and not values:
            raise CueLensError(f'"{text}" needs a value after the colon. For an empty one, write {field[0]}"".')
        if values:
            terms.append(Term(_unquote(field[1]) if field else None, values, negated))
    return terms


def quote(value: str) -> str:
    """A value written so that it parses back to itself."""
    return value if re.fullmatch(r'[^\s",:-][^\s",:]*', value) else '"' + value.replace('"', '""') + '"'


def unfinished(query: str) -> tuple[str, str | None, str]:
    """Splits a query that is being typed into the part to keep, the last term's field, and its value so far."""
    query = _straighten(query)
    closed = query + '"' * (query.count('"') % 2)
    last = next((term for term in _TERM.finditer(closed) if term.end() == len(closed)), None)
    if last is None:
        return query, None, ""
    start = last.start() + last[0].startswith("-")
    field = _FIELD.match(closed, start)
    if field is None:
        return query[:start], None, query[start:]
    value = next((value for value in _VALUE.finditer(closed, field.end()) if value.end() == len(closed)), None)
    return query[: value.start()] if value else query, _unquote(field[1]), _unquote(value[0]) if value else ""


def _straighten(query: str) -> str:
    return query if '"' in query else query.replace("“", '"').replace("”", '"')


def _unquote(text: str) -> str:
    return re.sub(_QUOTED, lambda quoted: quoted[0][1:-1].replace('""', '"'), text)
