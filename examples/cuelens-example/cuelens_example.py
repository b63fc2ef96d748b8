"""An example plug-in for CueLens, with one of each thing that a plug-in can add. Keep only the parts that you need."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from cuelens import CueLensError
from cuelens.core.analysis import ANALYSES, Analysis, Needs
from cuelens.core.analysis.data import AnalysisData
from cuelens.core.analysis.table import Chart, ResultTable, TableLine
from cuelens.core.errors import FileError
from cuelens.core.estimating.options import EstimateChoice
from cuelens.core.estimating.protocol import EstimateInput, Estimator
from cuelens.core.estimating.registry import ESTIMATORS
from cuelens.core.formats.contents import Contents, IdKind
from cuelens.core.formats.protocol import InputFile, Reader
from cuelens.core.formats.registry import READERS
from cuelens.core.inference.backends import BACKENDS, Backend
from cuelens.core.inference.message import Completion, Message
from cuelens.core.inference.model import Model
from cuelens.core.media.video import VideoReader
from cuelens.core.records import Clip, Kind, Option, Question, TrackFile
from cuelens.core.text_files import read_text
from cuelens.core.tracks import TRACK_KINDS, Signal, Track, write_signals
from cuelens.core.tracks.estimates import EstimateLabel
from cuelens.core.tracks.track import CutFile, CutRequest, Spans
from cuelens.core.workers.progress import ProgressReporter


def register() -> None:
    """CueLens calls this once in each process, when it first needs a plug-in."""
    READERS.register("Aiken", AikenReader())
    TRACK_KINDS.register("labels", AudacityLabels)
    ESTIMATORS.register("brightness", BrightnessEstimator())
    BACKENDS.register("constant", ConstantBackend)
    ANALYSES.register("options", OPTION_COUNT)


class AikenReader(Reader):
    """Reads Moodle's Aiken format: a question, lines such as "A. Yes", and "ANSWER: A". "VIDEO: FILE" may follow."""

    name = "Aiken"
    endings = frozenset({".aiken"})

    def recognises(self, file: InputFile) -> bool:
        return True  # no other format has this ending

    def read(self, file: InputFile) -> list[Contents]:
        questions = []
        for number, block in enumerate(re.split(r"\n\s*\n", read_text(file.path).strip()), 1):
            options = tuple(Option(*found) for found in re.findall(r"^([A-Z])[.)] (.*\S)", block, re.MULTILINE))
            answers = tuple(re.findall(r"^ANSWER: ([A-Z])", block, re.MULTILINE))
            if not (options and answers):
                raise FileError(file.path, "it needs options and a line such as ANSWER: A.", f"question {number}")
            videos = tuple(re.findall(r"^VIDEO: (.*\S)", block, re.MULTILINE))
            text = block.splitlines()[0].strip()
            questions.append(Question(str(number), text, Kind.CHOICE, options, answers, videos=videos))
        return [Contents(file.path, self.name, rows=len(questions), questions=questions, ids=IdKind.POSITIONS)]


@dataclass(frozen=True, eq=False)
class AudacityLabels(Track):
    """The labels that Audacity exports: a start, an end and a text on each line, with tabs between them."""

    kind = "labels"
    title = "Audacity labels"
    noun = "Audacity labels"
    endings = (".labels",)

    spans: Sequence[tuple[float, float, str]]

    @classmethod
    def load(cls, file: TrackFile, clip: Clip, frame_times: Any) -> Self:
        try:
            lines = [line.split("\t") for line in read_text(file.path).splitlines() if line]
            spans = [(float(start), float(end), text) for start, end, text in lines]
        except ValueError as error:
            raise FileError(file.path, "each line must be a start, an end and a text, with tabs between.") from error
        return cls(file, spans).shifted(file.offset)

    @property
    def end(self) -> float:
        return max((end for _, end, _ in self.spans), default=0.0)

    def shifted(self, seconds: float) -> Self:
        return replace(self, spans=[(start + seconds, end + seconds, text) for start, end, text in self.spans])

    def write_cut(self, request: CutRequest) -> CutFile | None:
        lines = [
            f"{start - self.file.offset}\t{end - self.file.offset}\t{text}\n"
            for start, end, text in self.spans
            if any(start < last and first < end for first, last in request.spans)
        ]
        if not lines:
            return None
        request.out.write_text("".join(lines), encoding="utf-8")
        return CutFile(request.out)

    def lanes(self) -> list[Spans]:
        return [Spans("Labels", self.spans)]


class BrightnessEstimator(Estimator):
    """Measures how bright each frame is. It needs no model, and writes the built-in kind of track "signals"."""

    name = "brightness"
    kind = "signals"
    noun = "brightness"
    title = "brightness"
    needs = "picture"
    help = "Measures the mean brightness of the frames, from 0 to 1"
    icon = "brightness-6"
    choices = (EstimateChoice("every", "Every nth frame", "Measures only every nth frame", None),)

    def start(self, models: None, given: EstimateInput) -> "BrightnessEstimation":
        return BrightnessEstimation(given)

    def write(self, out: Path, found: Sequence[tuple[float, float]], label: EstimateLabel, media: Path) -> list[str]:
        if not found:
            raise CueLensError(f"{media.name} has no frame in this clip.")
        times, values = np.array(found).T
        write_signals(out, [Signal("brightness", times, values)], label)
        return ["brightness"]


class BrightnessEstimation:
    """The work on one video, a frame to a step."""

    estimator = "the mean of the pixels"

    def __init__(self, given: EstimateInput) -> None:
        self._video = VideoReader(given.media, rate=given.rate)
        start, end = given.span or (0.0, self._video.duration)
        numbers = range(self._video.index_at(start), self._video.index_at(end) + 1)
        self._numbers = numbers[:: given.choices["every"] or 1]
        self._samples: list[tuple[float, float]] = []

    def steps(self) -> Iterator[float]:
        for number in self._numbers:
            self._samples.append((self._video.time_of(number), self._video.frame(number, (64, 64)).mean() / 255))
            yield len(self._samples) / len(self._numbers)

    def found(self) -> list[tuple[float, float]]:
        return self._samples

    def close(self) -> None:
        self._video.close()


class ConstantBackend(Backend):
    """A baseline: `--backend constant --model B` answers B to everything."""

    summary = "Replies with the model's name, as a baseline."
    is_local = True

    def answer(self, model: Model, message: Message, reporter: ProgressReporter) -> Completion:
        return Completion(model.name)


def accuracy_by_option_count(data: AnalysisData) -> list[ResultTable]:
    option_counts = data.catalog.choices.counts[data.questions]
    counts = sorted(set(option_counts.tolist()) - {0})  # an open question has no options
    table = ResultTable("options", "Accuracy by number of options", "Run", [f"{count} options" for count in counts])
    if not counts:
        table.note = "This needs choice questions."
        return [table]
    for respondent in data.everyone:
        cells = []
        for count in counts:
            cell, figures = data.accuracy(respondent, data.questions[option_counts == count])
            cells.append(cell)
            table.entries.append({"run": respondent.name, "options": count} | figures)
        table.lines.append(TableLine(respondent.name, cells, respondent.runs))
    table.chart = Chart("bars", list(range(len(counts))), "Accuracy")
    return [table]


OPTION_COUNT = Analysis(
    name="options",
    title="Number of options",
    section="Errors",
    summary="accuracy by the number of options",
    table_names=("options",),
    tables=accuracy_by_option_count,
    needs=Needs(verdicts=True),
)
