"""Takes local folders and servers' addresses out of texts that are exported."""

import re

from .text import parse_path

SERVER = "a server"
_ADDRESS = re.compile(
    r"""\b(?!file:)[a-z][a-z\d+]*://[^\s"'<>()]*[^\s"'<>().,;:]"""  # a URL
    r"|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?\b|\[[\da-f:]*::[\da-f:]*\](?::\d+)?"  # an IP address
    r"|\b(?:localhost|[a-z][\w-]*(?:\.[a-z][\w-]*)+):\d{2,5}\b"  # a host and its port
    r"""|(?<=host=['"])[\w.-]+""",  # as HTTP libraries word their errors
    re.IGNORECASE,
)
_FOLDERS = re.compile(r"""(?<![^\s(,='"\[])(?:file://)?(?:(?:~|\.{1,2})?/|[A-Za-z]:[/\\]|\\\\)(?:[^/\\,+:'"]+[/\\])+""")
_LOCAL = re.compile(r"""file://|~?[/\\]|\.\.[/\\]|[A-Za-z]:[/\\]""")
_SERVER_OR_KEY = re.compile(
    r"(?:.*[ _.-])?(?:api.?(?:key|base|url|token)|base.?url|(?:access|auth|bearer|hf).?token|(?:access|secret).?key"
    r"|authorization|password|secret|server|host(?:name)?|endpoint)",
    re.IGNORECASE,
)


def names_a_server_or_key(column: str) -> bool:
    """Returns whether a column's name shows that it holds a server's address or a key, whatever its values are."""
    return bool(_SERVER_OR_KEY.fullmatch(column))


def without_locations(text: str) -> str:
    """Returns the text without folders and servers' addresses. Models' names and error messages may hold those."""
    return _FOLDERS.sub("", _ADDRESS.sub(SERVER, text))


def is_local(path: str) -> bool:
    """Returns whether a path, as a table writes it, names folders outside the table's own."""
    return bool(_LOCAL.match(path))


def without_folders(path: str) -> str:
    """Shortens a local path to the file's name. A relative path or a public URL stays as it is."""
    return parse_path(path).name if is_local(path) else path
