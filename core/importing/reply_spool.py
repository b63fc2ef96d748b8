"""Keeps long replies out of memory between the reading of their file and its storing.

An import reads every file before it stores any, and the replies of models that think aloud come to gigabytes.
"""

import os
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from cuelens.core.formats.contents import AnswerRow

from .source_files import InputTable

LONG_REPLY = 1000  # characters
_HELD_IN_MEMORY = 10_000_000  # characters of long replies; a smaller import needs no file


class ReplySpool:
    """Holds long replies in a temporary file, which is gone once the spool is closed."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._room = _HELD_IN_MEMORY
        self._places: dict[Path, list[tuple[AnswerRow, int, int]]] = {}  # by table: each row, its offset and its size

    def close(self) -> None:
        if self._file:
            self._file.close()

    def set_aside(self, table: InputTable) -> None:
        """Empties the table's long replies until `restore`. Any that the disk has no room for stay as they are."""
        places = self._places[table.path] = []
        rows = (row for part in table.parts for row in (*part.answers, *part.unmerged))
        with suppress(OSError):
            for row in (row for row in rows if len(row.reply.response) > LONG_REPLY):
                self._room -= len(row.reply.response)
                if self._room >= 0:
                    continue
                # Without a buffer, a write that fails does so at once.
                self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - see `close`
                data, offset = row.reply.response.encode(errors="surrogatepass"), self._file.seek(0, os.SEEK_END)
                if self._file.write(data) == len(data):
                    places.append((row, offset, len(data)))
                    row.reply = replace(row.reply, response="")

    def restore(self, table: InputTable) -> None:
        for row, offset, size in self._places.pop(table.path):
            assert self._file
            self._file.seek(offset)
            row.reply = replace(row.reply, response=self._file.read(size).decode(errors="surrogatepass"))
