"""Inspect AI's logs: one JSON object, or a .eval archive with a member for each sample."""

import base64
import binascii
import hashlib
import re
import string
import sys
import zlib
from pathlib import Path
from typing import Any

from cuelens.core.errors import FileError, first_line
from cuelens.core.formats.contents import AnswerRow, Contents, EmbeddedVideo, StatedRun
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import BadCell, NotATable, Row, Table, cell_text, fields_of
from cuelens.core.json_files import dig, keyed, listed, parse_documents
from cuelens.core.records import Kind, Option, Outcome, Question, Reply
from cuelens.core.text import count_of
from cuelens.core.text_files import check_size

from . import harness_verdicts, inspect_ai_scores, prompts
from .definitions import name_key

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

ENDING = ".eval"
_NAME = "Inspect AI"
MOST_MEMBER_BYTES = 200 * 1024**2
_KEPT = ("id", "epoch", "input", "choices", "target", "metadata", "output", "scores", "error")
_ATTACHED = "attachment://"
_REMOVED = "<base64-data-removed>"  # in a video's place, in a log that was written without media
_VIDEO_KEYS = ("video", "video_path", "video_file", "video_url", "video_name")
_VIDEO_FILE = re.compile(r"[^\n]{1,1000}\.(?:mp4|m4v|mov|mkv|webm|avi|mpe?g)", re.I)
_ENDINGS = {"video/quicktime": ".mov", "video/mpeg": ".mpeg", "video/webm": ".webm"}
_CUT_SHORT = {
    "max_tokens": "the reply was cut off at the token limit",
    "model_length": "the reply was cut off at the end of the model's context",
    "content_filter": "the service withheld the reply",
}

Videos = dict[str, EmbeddedVideo]  # by a name that follows from their bytes


def is_log(table: Table) -> bool:
    return isinstance(dig(table.whole, "eval", "task"), str) and "model" in table.whole["eval"]


def read_json(table: Table) -> list[Contents]:
    videos: Videos = {}
    samples = [_essentials(sample, videos) for sample in listed(table.whole.get("samples"))]
    return _read(table.path, table.whole, samples, videos, table.notes)


def read_archive(path: Path) -> list[Contents]:
    notes: list[str] = []
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.filename: member for member in archive.infolist()}  # a retried sample is there twice
            check_size(path, sum(member.file_size for member in members.values()))

            def load(name: str) -> Any:
                if members[name].file_size > MOST_MEMBER_BYTES:
                    raise FileError(path, f"{name} is over the limit of {MOST_MEMBER_BYTES // 1024**2} MB.")
                text = archive.read(members[name]).decode(errors="replace")
                return next((value for _, value in parse_documents(path / name, text, notes)), None)

            start = next((name for name in ("header.json", "_journal/start.json") if name in members), None)
            if start is None:
                raise FileError(path, "this archive is no log of Inspect AI: it has no header.json.")
            videos: Videos = {}
            names = [name for name in members if re.fullmatch(r"samples/.+\.json", name, re.S)]
            samples = [_essentials(load(name), videos) for name in names]
            return _read(path, keyed(load(start)), samples, videos, notes)
    except OSError as error:
        raise FileError.from_os(path, error) from error
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, RuntimeError, ValueError) as error:
        raise FileError(path, f"this .eval archive is damaged or cut off ({first_line(error)}).") from error


def _essentials(sample: Any, videos: Videos) -> Row:
    """A sample without its transcript, and with its attachments put in place. Embedded videos move to `videos`."""
    attachments = keyed(dig(sample, "attachments"))

    def resolved(value: Any) -> Any:
        if isinstance(value, str) and value.startswith(_ATTACHED):
            value = attachments.get(value.removeprefix(_ATTACHED), value)
        if isinstance(value, str) and value.startswith("data:video/"):
            return _embed(value, videos)
        if isinstance(value, dict):
            return {key: resolved(inner) for key, inner in value.items()}
        return [resolved(inner) for inner in value] if isinstance(value, list) else value

    sent = [message for message in listed(dig(sample, "messages")) if dig(message, "role") == "user"]
    return {key: resolved(dig(sample, key)) for key in _KEPT} | {"sent": resolved(dig(sent, 0, "content"))}


def _embed(uri: str, videos: Videos) -> str:
    """Keeps the video of a data URI, and returns its name."""
    kind, _, encoded = uri.removeprefix("data:").partition(";base64,")
    try:
        data = base64.b64decode(encoded)
    except (binascii.Error, ValueError):
        return _REMOVED
    if not data:
        return _REMOVED
    ending = _ENDINGS.get(kind, ".mp4")
    name = f"video-{hashlib.sha256(data).hexdigest()[:12]}{ending}"
    videos.setdefault(name, EmbeddedVideo(data, ending))
    return name


def _read(path: Path, header: dict[str, Any], samples: list[Row], videos: Videos, notes: list[str]) -> list[Contents]:
    if not samples:
        raise NotATable(path, "this log of Inspect AI holds no samples.")
    if header.get("status") != "success":
        notes.append("its evaluation did not finish, so samples may be missing.")
    task, model = (cell_text(dig(header, "eval", key)) for key in ("task", "model"))
    task = task.rpartition("/")[2] or path.stem
    contents = Contents(path, _NAME, "sample", len(samples), notes=notes, dataset=task, family=name_key(task))
    key = f"{_NAME} {cell_text(dig(header, 'eval', 'run_id')) or path.stem} {model}"
    stamp = cell_text(dig(header, "eval", "created"))[:16].replace("T", " ")
    contents.run = StatedRun(model.rpartition("/")[2] or path.stem, key, {"model": model} if model else {}, stamp=stamp)
    scorer = inspect_ai_scores.deciding_scorer(header, samples)
    if scorer is None and (scorers := inspect_ai_scores.scorer_names(samples)):
        notes.append(harness_verdicts.unknown_note(scorers, len(samples), len(samples)))
    names = _video_names(samples, videos, contents)
    asked: dict[str, Question] = {}

    def answer(number: int, sample: Row) -> AnswerRow:
        about, reply = _question(sample, task, names[cell_text(sample["id"])]), _reply(sample, scorer)
        first = asked.setdefault(about.id, about)  # an epoch may have its options shuffled
        return AnswerRow(number, first if first == about else about, reply)

    # Samples are stored as they finish. By id, numbers before texts, they come as the dataset has them.
    samples.sort(
        key=lambda sample: (0, sample["id"]) if isinstance(sample["id"], int) else (1, cell_text(sample["id"]))
    )
    contents.answers = Table(path, "sample", rows=list(enumerate(samples, 1))).each(answer)
    contents.questions = list(asked.values())
    inspect_ai_scores.keep_partial_credit(contents.answers)
    return [contents]


def _video_names(samples: list[Row], videos: Videos, contents: Contents) -> dict[str, str]:
    """Each sample's video, by its id. An embedded one takes the metadata's name, so the user's file comes first."""
    names: dict[str, str] = {}
    removed = set()
    for sample in samples:
        sample_id = cell_text(sample["id"])
        parts = [part for message in listed(sample["input"]) for part in listed(dig(message, "content"))]
        sent = [dig(part, "video") for part in (*parts[::-1], *listed(sample["sent"]))]
        name = next((cell_text(video) for video in sent if isinstance(video, str) and _is_name(video)), "")
        stated = _video_in(keyed(sample["metadata"]))
        embedded = videos.get(name) or videos.get(stated)
        # Samples may each hold their own cut of the one recording that their metadata names.
        if not name or (embedded and stated and contents.embedded.get(stated, embedded) is embedded):
            name = stated
        if embedded:
            contents.embedded[name] = embedded
        if not name and _REMOVED in sent:
            removed.add(sample_id)
        names[sample_id] = name
    if removed:
        contents.notes.append(
            f"the videos of {count_of(len(removed), 'sample')} were left out of the log, and their metadata names "
            "none. Import the question file with it, or run Inspect with --log-images."
        )
    return names


def _is_name(video: str) -> bool:
    return bool(video) and video != _REMOVED and not video.startswith((_ATTACHED, "data:"))


def _video_in(metadata: Row) -> str:
    """Under a usual key, or else the one value that ends as a video's name does."""
    texts = {key: value for key, value in metadata.items() if isinstance(value, str) and _is_name(value)}
    files = [value for value in texts.values() if _VIDEO_FILE.fullmatch(value)]
    return cell_text(next((texts[key] for key in _VIDEO_KEYS if key in texts), files[0] if len(files) == 1 else ""))


def _reply(sample: Row, scorer: str | None) -> Reply:
    choice, scores, epoch = dig(sample, "output", "choices", 0), keyed(sample["scores"]), sample["epoch"]
    fields = {name: cell_text(dig(score, "value")) for name, score in scores.items() if name != scorer}
    if error := dig(sample, "error", "message"):
        fields["error"] = cell_text(error)
    reply = Reply(
        _text(dig(choice, "message", "content")) or cell_text(dig(sample, "output", "completion")),
        epoch - 1 if isinstance(epoch, int) and 0 < epoch < 10**6 else 0,
        _text(sample["sent"]) or None,
        recorded=inspect_ai_scores.verdict_of(scorer, scores.get(scorer)) if scorer else None,
        fields=fields,
    )
    cause = _CUT_SHORT.get(cell_text(dig(choice, "stop_reason")))
    if cause and reply.recorded and reply.recorded.outcome is Outcome.WRONG:
        reply.recorded = reply.recorded._replace(fault=cause)
    harness_verdicts.mark_failed_call(reply)
    return reply


def _options(choices: list[Any]) -> tuple[Option, ...]:
    """After Z, Inspect counts on from 1."""
    letters = len(string.ascii_uppercase)
    further = (Option(str(number), cell_text(text).strip()) for number, text in enumerate(choices[letters:], 1))
    return (*cells.parse_choices(choices[:letters]), *further)


def _question(sample: Row, task: str, video: str) -> Question:
    if not (name := cell_text(sample["id"])):
        raise BadCell("it has no id.")
    content = sample["input"]
    if isinstance(content, list):
        content = dig([message for message in content if dig(message, "role") == "user"], -1, "content")
    text, options = _text(content).strip(), _options(listed(sample["choices"]))
    if not options and (found := prompts.split(text))[1]:
        text, options = found
    metadata = keyed(sample["metadata"])
    return Question(
        name,
        text,
        Kind.CHOICE if options else Kind.OPEN,
        options,
        cells.parse_references(listed(sample["target"]), options),
        task=cell_text(metadata.get("task")) or task,
        fields=fields_of(metadata, metadata),
        videos=(video,) if video else (),
    )


def _text(content: Any) -> str:
    parts = (part if isinstance(part, str) else dig(part, "text") for part in listed(content))
    return "\n".join(cell_text(part) for part in parts if part)
