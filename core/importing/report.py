"""The report of what an import did, which the command prints and the window shows."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.formats.contents import Contents
from cuelens.core.text import count_of

SKIPPED = "skipped"


@dataclass
class FileReport:
    """What an import did with one file. The loaders add to it as they store the file's rows."""

    path: Path
    taken_for: str  # such as "questions", "MimeQA answers" or "skipped"
    rows: int = 0
    new_questions: int = 0
    changed_questions: int = 0
    new_answers: int = 0
    changed_answers: int = 0  # in their own columns
    new_verdicts: int = 0
    new_clips: int = 0
    changed_clips: int = 0
    new_edits: int = 0
    unmatched: int = 0
    left_out: int = 0  # odd rows, which could not be read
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
        """Returns the report of a table that has been read, and not yet stored."""
        first = parts[0]
        holds = {
            "additions to questions": first.key,
            "questions": first.questions
            and not (first.has_only_ids or first.key)
            and not (first.format and first.answers),
            "dialogues": first.dialogues,
            "answers": first.answers,
            "clips": first.clips,
        }
        taken_for = f"{first.format} {' and '.join(name for name in holds if holds[name])}".strip()
        rows, notes = sum(part.rows for part in parts), [note for part in parts for note in part.notes]
        return cls(
            first.path, taken_for, rows, left_out=first.left_out, other_columns=first.other_columns, warnings=notes
        )

    @property
    def changes(self) -> str:
        """What the file added or changed, in words."""
        return _describe_changes([self])

    def summary(self) -> str:
        """Returns the line that the command prints for the file."""
        if not self.rows:
            return f"{self.file}: {self.taken_for}"
        line = f"{self.file}: {count_of(self.rows, 'row')} of {self.taken_for}"
        if self.other_columns:
            line += f" (kept as fields: {', '.join(self.other_columns[:8])})"
        line += f"; {self.changes}"
        if self.unmatched:
            line += f"; {self.unmatched:,} unmatched"
        if self.left_out:
            line += f"; {self.left_out:,} left out"
        return line


@dataclass
class Report:
    """What an import did with all of its files. `import_files` returns it."""

    files: list[FileReport] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # about no file in particular
    missing: list[str] = field(default_factory=list)  # the videos that were not found, as their files name them
    unmapped: list[Path] = field(default_factory=list)  # skipped tables that a mapping could open

    def __repr__(self) -> str:
        """Returns the lines that the command prints, which is what a notebook shows."""
        return "\n".join(file.summary() for file in self.files)

    @property
    def changes(self) -> str:
        """What all the files added or changed, in words."""
        return _describe_changes(self.files)

    @property
    def headline(self) -> str:
        """The whole import in one sentence."""
        skipped = sum(file.taken_for == SKIPPED for file in self.files)
        clauses = [f"Read {count_of(len(self.files) - skipped, 'file')}"]
        if not self.found_nothing_new:
            clauses.append(self.changes)
        if unmatched := sum(file.unmatched for file in self.files):
            clauses.append(f"{count_of(unmatched, 'row')} unmatched")
        if left_out := sum(file.left_out for file in self.files):
            clauses.append(f"{count_of(left_out, 'row')} left out")
        if skipped:
            clauses.append(f"{count_of(skipped, 'file')} skipped")
        return "; ".join(clauses) + "."

    @property
    def found_nothing_new(self) -> bool:
        """Whether no table was read, as when a folder is opened again."""
        return not any(file.rows for file in self.files)

    @property
    def warnings(self) -> list[str]:
        return [f"{file.file}: {warning}" for file in self.files for warning in file.warnings] + self.notes

    def make_names_distinct(self) -> None:
        """Puts folders before the names of files that share one, such as seven files called test.jsonl."""
        for depth in range(2, 6):
            paths = defaultdict(set)
            for file in self.files:
                paths[file.file].add(file.path)
            for file in self.files:
                if len(paths[file.file]) > 1:
                    file.file = "/".join(file.path.parts[-depth:])

    def updated(self, later: "Report") -> "Report":
        """Returns this report with the notes of a later import, and with the files that it read again."""
        read_again = {file.path for file in later.files}
        files = later.files + [file for file in self.files if file.path not in read_again]
        return Report(files, later.notes, later.missing, [path for path in self.unmapped if path not in read_again])

    def without_flags(self) -> "Report":
        """Returns the report without advice about `--map`, for the window, where a dialog does that."""
        warnings = [f"{SKIPPED} until you say which of its columns holds what."]
        files = [replace(file, warnings=warnings) if file.path in self.unmapped else file for file in self.files]
        return replace(self, files=files)


def _describe_changes(files: list[FileReport]) -> str:
    counts = {
        "new question": sum(file.new_questions for file in files),
        "changed question": sum(file.changed_questions for file in files),
        "new answer": sum(file.new_answers for file in files),
        "changed answer": sum(file.changed_answers for file in files),
        "new verdict": sum(file.new_verdicts for file in files),
        "new clip": sum(file.new_clips for file in files),
        "changed clip": sum(file.changed_clips for file in files),
        "new edit": sum(file.new_edits for file in files),
    }
    return ", ".join(count_of(count, noun) for noun, count in counts.items() if count) or "nothing new"
