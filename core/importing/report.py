"""What an import did."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.formats.contents import Contents
from cuelens.core.text import count_of

SKIPPED = "skipped"


@dataclass
class FileReport:
    path: Path
    taken_for: str  # such as "questions", "MimeQA answers" or "skipped"
    rows: int = 0
    new_questions: int = 0
    changed_questions: int = 0
    new_answers: int = 0
    new_verdicts: int = 0
    new_clips: int = 0
    new_edits: int = 0
    unmatched: int = 0
    why_unmatched: dict[str, int] = field(default_factory=dict)
    runs: list[str] = field(default_factory=list)
    other_columns: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    file: str = ""  # its name, with as many folders as tell it from the others

    def __post_init__(self) -> None:
        self.file = self.file or self.path.name

    @classmethod
    def skipped(cls, error: FileError) -> "FileReport":
        return cls(error.path, SKIPPED, warnings=[f"{SKIPPED}: {error.cause}"])

    @classmethod
    def of(cls, parts: list[Contents]) -> "FileReport":
        first = parts[0]
        held = {
            "additions to questions": first.key,
            "questions": first.questions
            and not (first.has_only_ids or first.key)
            and not (first.format and first.answers),
            "dialogues": first.dialogues,
            "answers": first.answers,
            "clips": first.clips,
        }
        taken_for = f"{first.format} {' and '.join(name for name in held if held[name])}".strip()
        notes = [note for part in parts for note in part.notes]
        return cls(first.path, taken_for, sum(p.rows for p in parts), other_columns=first.other_columns, warnings=notes)

    @property
    def changes(self) -> str:
        counts = (
            (self.new_questions, "new question"),
            (self.changed_questions, "changed question"),
            (self.new_answers, "new answer"),
            (self.new_verdicts, "new verdict"),
            (self.new_clips, "new clip"),
            (self.new_edits, "new edit"),
        )
        return ", ".join(count_of(count, noun) for count, noun in counts if count) or "nothing new"

    def summary(self) -> str:
        if not self.rows:
            return f"{self.file}: {self.taken_for}"
        rows = f"{count_of(self.rows, 'row')} of {self.taken_for}"
        kept = f" (kept as fields: {', '.join(self.other_columns[:8])})" * bool(self.other_columns)
        return f"{self.file}: {rows}{kept}; {self.changes}{f'; {self.unmatched:,} unmatched' * bool(self.unmatched)}"


@dataclass
class Report:
    files: list[FileReport] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # about no file in particular
    missing: list[str] = field(default_factory=list)  # the videos that were not found, as their files name them
    unmapped: list[Path] = field(default_factory=list)  # skipped tables that a mapping could open

    @property
    def changes(self) -> str:
        total = FileReport(Path(), "")
        for name in ("new_questions", "changed_questions", "new_answers", "new_verdicts", "new_clips", "new_edits"):
            setattr(total, name, sum(getattr(file, name) for file in self.files))
        return total.changes

    @property
    def headline(self) -> str:
        skipped = sum(file.taken_for == SKIPPED for file in self.files)
        unmatched = sum(file.unmatched for file in self.files)
        words = [
            self.changes * any(file.rows for file in self.files),
            f"{count_of(unmatched, 'row')} unmatched" * bool(unmatched),
            f"{count_of(skipped, 'file')} skipped" * bool(skipped),
        ]
        return "; ".join(filter(None, [f"Read {count_of(len(self.files) - skipped, 'file')}", *words])) + "."

    @property
    def is_idle(self) -> bool:
        """Whether no table was read, as when a folder is opened again."""
        return not any(file.rows for file in self.files)

    def name_files(self) -> None:
        """Seven files called test.jsonl are told apart by their folders."""
        for depth in range(2, 6):
            paths = defaultdict(set)
            for file in self.files:
                paths[file.file].add(file.path)
            for file in self.files:
                if len(paths[file.file]) > 1:
                    file.file = "/".join(file.path.parts[-depth:])

    def updated(self, later: "Report", notes: bool = True) -> "Report":
        """With the files that a later import read again, and unless told otherwise, with its notes."""
        again = {file.path for file in later.files}
        newest = later if notes else self
        files = later.files + [file for file in self.files if file.path not in again]
        return Report(files, newest.notes, newest.missing, [path for path in self.unmapped if path not in again])

    @property
    def warnings(self) -> list[str]:
        return [f"{file.file}: {warning}" for file in self.files for warning in file.warnings] + self.notes

    def without_flags(self) -> "Report":
        """For the window, where a dialog does what --map does."""
        words = [f"{SKIPPED} until you say which of its columns holds what."]
        return replace(self, files=[replace(f, warnings=words) if f.path in self.unmapped else f for f in self.files])
