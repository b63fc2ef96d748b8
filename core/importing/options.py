"""The options of an import, for all of its files or for one, and the choices that a stopped import offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path, PurePath
from shlex import quote
from typing import Any

from cuelens.core.errors import CueLensError, ImportChoice, InDoubt
from cuelens.core.formats.plain.columns import check_mapping
from cuelens.core.text import count_of


class Numbering(StrEnum):
    """The values of `--ids`, which say how a file's ids relate to those of its questions."""

    AS_WRITTEN = "as-written"
    PLUS_ONE = "plus-one"
    MINUS_ONE = "minus-one"
    FORMER = "former"  # as they were before the question file was renumbered
    OTHER = "other"  # they are those of questions that the study does not have yet


class OnConflict(StrEnum):
    """The values of `--on-conflict`, which say what becomes of a stored question that a file contradicts."""

    KEEP = "keep"
    REPLACE = "replace"
    RELINK = "relink"  # replace, and other videos are the same clips under other names


@dataclass(frozen=True)
class FileOptions:
    """The options that apply to one file. It is false if none is set."""

    run: str | None = None
    dataset: str | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    ids: str | None = None  # a Numbering
    on_conflict: str | None = None  # an OnConflict

    def __post_init__(self) -> None:
        check_mapping(self.mapping)
        for flag, value, allowed in (("--ids", self.ids, Numbering), ("--on-conflict", self.on_conflict, OnConflict)):
            if value is not None and value not in list(allowed):
                raise CueLensError(f'{flag} is one of {", ".join(allowed)}, and not "{value}".')

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def overridden_by(self, values: Mapping[str, Any]) -> "FileOptions":
        """Returns the options with these values in place of theirs. A mapping adds to the one that they have."""
        if unknown := values.keys() - vars(self).keys():
            raise CueLensError(f"{min(unknown)} cannot be given for one file. Use one of: {', '.join(vars(self))}.")
        return replace(self, **{**values, "mapping": {**self.mapping, **values.get("mapping", {})}})


@dataclass(frozen=True)
class ImportOptions:
    """All the options of one import."""

    for_all: FileOptions = field(default_factory=FileOptions)
    # By a file's path, or by the end of it, such as its name, in which * stands for any text.
    per_file: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    earlier_files: frozenset[Path] = frozenset()  # of earlier imports, read again only because `per_file` names them

    def of(self, path: Path) -> FileOptions:
        """Returns the options that apply to a file."""
        return self.only_for(path) if path in self.earlier_files else self._with_per_file(self.for_all, path)

    def only_for(self, path: Path) -> FileOptions:
        """Returns the options that were given for this file by its name, without those for all files."""
        return self._with_per_file(FileOptions(), path)

    def _with_per_file(self, options: FileOptions, path: Path) -> FileOptions:
        for name, values in self.per_file.items():
            if names_file(name, path):
                options = options.overridden_by(values)
        return options


def names_file(name: str, path: Path) -> bool:
    """Returns whether a key of `per_file` means this file."""
    parts = PurePath(name).parts
    return path.parts[-len(parts) :] == parts or ("*" in name and path.match(name))


def with_choice(per_file: Mapping[str, Any], paths: Sequence[Path], choice: ImportChoice) -> dict[str, Any]:
    """Returns `per_file`, with this choice made for these files."""
    chosen = dict(per_file)
    for name in map(str, paths):
        before = chosen.get(name, {})
        mapping = {**before.get("mapping", {}), **choice.options.get("mapping", {})}
        chosen[name] = {**before, **choice.options, "mapping": mapping}
    return chosen


def dataset_choice(name: str, does: str, verb: str = "Join") -> ImportChoice:
    """Returns the choice `--dataset NAME`. `does` is its effect as a sentence, and `verb` begins its title."""
    return ImportChoice(f"--dataset {quote(name)}", does, {"dataset": name}, f"{verb} {name}")


def combine_doubts(doubts: Sequence[InDoubt]) -> InDoubt:
    """Returns the first doubt, with a list of the other files that have the same choices."""
    first, *others = doubts
    flags = [choice.flag for choice in first.choices]
    alike = [doubt.path for doubt in others if [choice.flag for choice in doubt.choices] == flags]
    return InDoubt(first.path, first.question, first.choices, alike)


def with_file_prefix(doubt: InDoubt, paths: Sequence[Path]) -> InDoubt:
    """Returns the doubt with flags that act on its file alone, as `--dataset a.csv:val`, if `paths` has others too."""
    if list(paths) == [doubt.path]:
        return doubt
    name = str(doubt.path)
    if [path for path in paths if path.is_dir() or path.name == doubt.path.name] == [doubt.path]:
        name = doubt.path.name
    elif len(paths) == 1 and doubt.path.is_relative_to(paths[0]):
        name = str(doubt.path.relative_to(paths[0].parent))
    prefix = quote(f"{name}:")
    choices = [
        choice._replace(flag=" --".join(flag.replace(" ", f" {prefix}", 1) for flag in choice.flag.split(" --")))
        for choice in doubt.choices
    ]
    others = ""
    if doubt.alike:
        others = f" So it is with {count_of(len(doubt.alike), 'other file')}, such as {doubt.alike[0].name}."
    return InDoubt(doubt.path, doubt.question + others, choices, doubt.alike)
