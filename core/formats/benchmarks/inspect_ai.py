"""Reads Inspect AI's logs: one JSON object, or a .eval archive with a member for each sample."""

import base64
import binascii
import hashlib
import math
import re
import string
import sys
import zlib
from pathlib import Path
from typing import Any

from cuelens.core.errors import FileError, first_line
from cuelens.core.formats.answer_kinds import set_kinds
from cuelens.core.formats.contents import AnswerRow, Contents, EmbeddedVideo, StatedRun
from cuelens.core.formats.protocol import InputFile, Priority, Reader
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.loading import TABLE_ENDINGS
from cuelens.core.formats.tables.table import BadCell, NotATable, Row, Table, cell_text, fields_of
from cuelens.core.json_files import as_dict, as_list, dig, parse_documents
from cuelens.core.records import Kind, Option, Outcome, Question, Reply, Verdict, VerdictSource
from cuelens.core.scoring.kinds.recognition import as_kind, lists_options_in_doubt
from cuelens.core.text import count_of
from cuelens.core.text_files import check_size

from . import harness_settings, harness_verdicts, prompts
from .definitions import name_key

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_NAME = "Inspect AI"
_ARCHIVE_ENDING = ".eval"
MAX_MEMBER_BYTES = 200 * 1024**2
_SAMPLE_KEYS = ("id", "epoch", "input", "choices", "target", "metadata", "output", "scores", "error")
_ATTACHMENT = "attachment://"
_REMOVED = "<base64-data-removed>"  # in a video's place, in a log that was written without media
_VIDEO_KEYS = ("video", "video_path", "video_file", "video_url", "video_name")
_VIDEO_FILE = re.compile(r"[^\n]{1,1000}\.(?:mp4|m4v|mov|mkv|webm|avi|mpe?g)", re.I)
_VIDEO_ENDINGS = {"video/quicktime": ".mov", "video/mpeg": ".mpeg", "video/webm": ".webm"}
_STOP_FAULTS = {
    "max_tokens": "the reply was cut off at the token limit",
    "model_length": "the reply was cut off at the end of the model's context",
    "content_filter": "the service withheld the reply",
}
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}  # correct, partly correct, incorrect, no answer
_YES_NO = {"yes": 1.0, "no": 0.0}
_VERDICT_KEYS = ("correct", "is_correct", "accuracy")  # of a score that is an object

_Videos = dict[str, EmbeddedVideo]  # by a name that follows from their bytes


class InspectReader(Reader):
    """A log is one run on one task. Each sample is a question with its answer, and each epoch is a repeat."""

    name = _NAME
    endings = TABLE_ENDINGS | {_ARCHIVE_ENDING}
    priority = Priority.BY_CONTENT

    def recognises(self, file: InputFile) -> bool:
        if file.path.suffix.lower() == _ARCHIVE_ENDING:
            return True
        plan = as_dict(file.table.top_object.get("eval"))
        return isinstance(plan.get("task"), str) and "model" in plan

    def read(self, file: InputFile) -> list[Contents]:
        if file.path.suffix.lower() == _ARCHIVE_ENDING:
            return [_read_archive(file.path)]
        log = file.table.top_object
        videos: _Videos = {}
        samples = [_trim_sample(sample, videos) for sample in as_list(log.get("samples"))]
        return [_contents(file.path, log, samples, videos, file.table.notes)]


def _read_archive(path: Path) -> Contents:
    notes: list[str] = []
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.filename: member for member in archive.infolist()}  # a retried sample is there twice
            check_size(path, sum(member.file_size for member in members.values()))

            def load(name: str) -> Any:
                if members[name].file_size > MAX_MEMBER_BYTES:
                    raise FileError(path, f"{name} is over the limit of {MAX_MEMBER_BYTES // 1024**2} MB.")
                text = archive.read(members[name]).decode(errors="replace")  # only Inspect writes these, in UTF-8
                return next((value for _, value in parse_documents(path / name, text, notes)), None)

            header_name = next((name for name in ("header.json", "_journal/start.json") if name in members), None)
            if header_name is None:
                raise FileError(path, "this archive is no log of Inspect AI: it has no header.json.")
            videos: _Videos = {}
            names = [name for name in members if re.fullmatch(r"samples/.+\.json", name, re.S)]
            samples = [_trim_sample(load(name), videos) for name in names]
            return _contents(path, as_dict(load(header_name)), samples, videos, notes)
    except OSError as error:
        raise FileError.from_os(path, error) from error
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, RuntimeError, ValueError) as error:
        raise FileError(path, f"this .eval archive is damaged or cut off ({first_line(error)}).") from error


def _trim_sample(sample: Any, videos: _Videos) -> Row:
    """Returns a sample without its transcript, and with its attachments put in place.

    The first message that the user sent is kept under "sent". Embedded videos move to `videos`.
    """
    attachments = as_dict(dig(sample, "attachments"))

    def resolve(value: Any) -> Any:
        if isinstance(value, str) and value.startswith(_ATTACHMENT):
            value = attachments.get(value.removeprefix(_ATTACHMENT), value)
        if isinstance(value, str) and value.startswith("data:video/"):
            return _extract_video(value, videos)
        if isinstance(value, dict):
            return {key: resolve(inner) for key, inner in value.items()}
        return [resolve(inner) for inner in value] if isinstance(value, list) else value

    sent = [message for message in as_list(dig(sample, "messages")) if dig(message, "role") == "user"]
    return {key: resolve(dig(sample, key)) for key in _SAMPLE_KEYS} | {"sent": resolve(dig(sent, 0, "content"))}


def _contents(path: Path, header: dict[str, Any], samples: list[Row], videos: _Videos, notes: list[str]) -> Contents:
    if not samples:
        raise NotATable(path, "this log of Inspect AI holds no samples.")
    if header.get("status") != "success":
        notes.append("its evaluation did not finish, so samples may be missing.")
    task = cell_text(dig(header, "eval", "task")).rpartition("/")[2] or path.stem
    contents = Contents(path, _NAME, "sample", len(samples), notes=notes, dataset=task, family=name_key(task))
    contents.run = _run(path, as_dict(header.get("eval")))._replace(recorded=harness_settings.of_inspect(header))
    scorer = _deciding_scorer(header, samples)
    if scorer is None and (scorers := _scorer_names(samples)):
        notes.append(harness_verdicts.unknown_metric_note(scorers, len(samples), len(samples)))
    video_names = _name_videos(samples, videos, contents)
    questions: dict[str, Question] = {}

    def answer_of(number: int, sample: Row) -> AnswerRow:
        question = _question(sample, task, video_names[cell_text(sample["id"])])
        if scorer == "choice" and lists_options_in_doubt(question):  # that scorer wants all of the targets
            question = as_kind(question, Kind.MULTI_SELECT)
        first = questions.setdefault(question.id, question)  # an epoch may have its options shuffled
        return AnswerRow(number, first if first == question else question, _reply(sample, scorer))

    # Samples are stored as they finish. By id, numbers before texts, they come as the dataset has them.
    samples.sort(
        key=lambda sample: (0, sample["id"]) if isinstance(sample["id"], int) else (1, cell_text(sample["id"]))
    )
    contents.answers = Table(path, "sample", rows=list(enumerate(samples, 1))).map_rows(answer_of)
    contents.questions = list(questions.values())
    _drop_binary_marks(contents.answers)
    set_kinds(contents)
    return contents


def _run(path: Path, plan: dict[str, Any]) -> StatedRun:
    model = cell_text(plan.get("model"))
    return StatedRun(
        name=model.rpartition("/")[2] or path.stem,
        key=f"{_NAME} {cell_text(plan.get('run_id')) or path.stem} {model}",
        settings={"model": model} if model else {},
        stamp=cell_text(plan.get("created"))[:16].replace("T", " "),
    )


def _question(sample: Row, task: str, video: str) -> Question:
    if not (name := cell_text(sample["id"])):
        raise BadCell("it has no id.")
    content = sample["input"]
    if isinstance(content, list):
        content = dig([message for message in content if dig(message, "role") == "user"], -1, "content")
    text, options = _message_text(content).strip(), _options(as_list(sample["choices"]))
    if not options:
        text_alone, options = prompts.split(text)
        text = text_alone if options else text
    metadata = as_dict(sample["metadata"])
    return Question(
        name,
        text,
        Kind.CHOICE if options else Kind.OPEN,
        options,
        cells.parse_references(as_list(sample["target"]), options),
        task=cell_text(metadata.get("task")) or task,
        fields=fields_of(metadata, metadata),
        videos=(video,) if video else (),
    )


def _options(choices: list[Any]) -> tuple[Option, ...]:
    """Returns the choices under Inspect's keys, which after Z count on from 1."""
    letters = len(string.ascii_uppercase)
    further = (Option(str(number), cell_text(text).strip()) for number, text in enumerate(choices[letters:], 1))
    return (*cells.parse_choices(choices[:letters]), *further)


def _reply(sample: Row, scorer: str | None) -> Reply:
    choice, scores, epoch = dig(sample, "output", "choices", 0), as_dict(sample["scores"]), sample["epoch"]
    fields = {name: cell_text(dig(score, "value")) for name, score in scores.items() if name != scorer}
    if error := dig(sample, "error", "message"):
        fields["error"] = cell_text(error)
    reply = Reply(
        _message_text(dig(choice, "message", "content")) or cell_text(dig(sample, "output", "completion")),
        repeat=epoch - 1 if isinstance(epoch, int) and 0 < epoch < 10**6 else 0,
        prompt=_message_text(sample["sent"]) or None,
        recorded=_verdict(scorer, scores.get(scorer)) if scorer else None,
        fields=fields,
    )
    fault = _STOP_FAULTS.get(cell_text(dig(choice, "stop_reason")))
    if fault and reply.recorded and reply.recorded.outcome is Outcome.WRONG:
        reply.recorded = reply.recorded._replace(fault=fault)
    harness_verdicts.mark_failed_call(reply)
    return reply


def _message_text(content: Any) -> str:
    parts = (part if isinstance(part, str) else dig(part, "text") for part in as_list(content))
    return "\n".join(cell_text(part) for part in parts if part)


# Videos.


def _extract_video(uri: str, videos: _Videos) -> str:
    """Adds the video of a data URI to `videos`, and returns its name."""
    media_type, _, encoded = uri.removeprefix("data:").partition(";base64,")
    try:
        data = base64.b64decode(encoded)
    except (binascii.Error, ValueError):
        return _REMOVED
    if not data:
        return _REMOVED
    ending = _VIDEO_ENDINGS.get(media_type, ".mp4")
    name = f"video-{hashlib.sha256(data).hexdigest()[:12]}{ending}"
    videos.setdefault(name, EmbeddedVideo(data, ending))
    return name


def _name_videos(samples: list[Row], videos: _Videos, contents: Contents) -> dict[str, str]:
    """Returns the name of each sample's video, by the sample's id, and adds the embedded ones to `contents`.

    An embedded video takes the name that the metadata gives, so that the user's own file of that name comes first.
    """
    names: dict[str, str] = {}
    without_video = set()
    for sample in samples:
        sample_id = cell_text(sample["id"])
        parts = [part for message in as_list(sample["input"]) for part in as_list(dig(message, "content"))]
        sent = [dig(part, "video") for part in (*parts[::-1], *as_list(sample["sent"]))]
        name = next((cell_text(video) for video in sent if isinstance(video, str) and _is_name(video)), "")
        stated = _video_in_metadata(as_dict(sample["metadata"]))
        embedded = videos.get(name) or videos.get(stated)
        # Samples may each hold their own cut of the one recording that their metadata names.
        if not name or (embedded and stated and contents.embedded.get(stated, embedded) is embedded):
            name = stated
        if embedded:
            contents.embedded[name] = embedded
        if not name and _REMOVED in sent:
            without_video.add(sample_id)
        names[sample_id] = name
    if without_video:
        contents.notes.append(
            f"the videos of {count_of(len(without_video), 'sample')} were left out of the log, and their metadata "
            "names none. Import the question file with it, or run Inspect with --log-images."
        )
    return names


def _is_name(video: str) -> bool:
    return bool(video) and video != _REMOVED and not video.startswith((_ATTACHMENT, "data:"))


def _video_in_metadata(metadata: Row) -> str:
    """Returns the value under a usual key, or else the only value that ends as a video's name does."""
    texts = {key: value for key, value in metadata.items() if isinstance(value, str) and _is_name(value)}
    for key in _VIDEO_KEYS:
        if key in texts:
            return cell_text(texts[key])
    files = [value for value in texts.values() if _VIDEO_FILE.fullmatch(value)]
    return cell_text(files[0]) if len(files) == 1 else ""


# Scores.


def _scorer_names(samples: list[Row]) -> list[str]:
    return list(dict.fromkeys(name for sample in samples for name in as_dict(sample["scores"])))


def _deciding_scorer(header: dict[str, Any], samples: list[Row]) -> str | None:
    """Returns the first scorer whose values are Inspect's grades, or are from 0 to 1 and add up to an accuracy.

    Any other number may be a mark, a similarity or a count of faults.
    """
    for name in _scorer_names(samples):
        values = [dig(sample, "scores", name, "value") for sample in samples]
        values = [value for value in values if value is not None and not _is_nan(value)]
        are_grades = all(isinstance(value, dict) or cell_text(value) in _GRADES for value in values)
        if (are_grades or _has_accuracy(header, name)) and all(_credit(value) is not None for value in values):
            return name
    return None


def _verdict(scorer: str, score: Any) -> Verdict | None:
    if score is None:
        return None
    answer, explanation = (cell_text(dig(score, key)).strip() for key in ("answer", "explanation"))
    credit = _credit(dig(score, "value"))
    if credit is None:
        verdict = harness_verdicts.judge_failed(explanation)
    elif explanation.startswith("Grade not found"):  # older versions count it as wrong
        verdict = Verdict(
            VerdictSource.RECORDED, Outcome.WRONG, reason=explanation, fault="the judge's reply held no grade"
        )
    else:
        reading = answer if 0 < len(answer) <= 80 else None
        verdict = harness_verdicts.verdict(credit == 1, reading, explanation)
    return verdict._replace(author=cell_text(scorer), score=credit)


def _drop_binary_marks(answers: list[AnswerRow]) -> None:
    """Takes the marks off a log's verdicts, unless some reply got a part of the credit."""
    if all(answer.reply.recorded.score in (None, 0, 1) for answer in answers if answer.reply.recorded):
        for answer in answers:
            if answer.reply.recorded:
                answer.reply.recorded = answer.reply.recorded._replace(score=None)


def _credit(value: Any) -> float | None:
    """Returns a score's value from 0 to 1, or None if it is no such thing."""
    if isinstance(value, dict):
        value = next((value[key] for key in _VERDICT_KEYS if key in value), None)
    text = cell_text(value)
    credit = _GRADES.get(text, _YES_NO.get(text.casefold(), harness_verdicts.as_number(value)))
    return credit if credit is not None and 0 <= credit <= 1 else None


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _has_accuracy(header: dict[str, Any], scorer: str) -> bool:
    """Returns whether accuracy is among a scorer's metrics, which the plan lists and the results key by name."""
    for entry in (*as_list(dig(header, "eval", "scorers")), *as_list(dig(header, "results", "scores"))):
        if dig(entry, "name") == scorer:
            metrics = dig(entry, "metrics")
            names = as_dict(metrics) or [cell_text(dig(metric, "name")) for metric in as_list(metrics)]
            if any(name.rpartition("/")[2] == "accuracy" for name in names):
                return True
    return False
