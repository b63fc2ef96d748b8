"""Says what to search for, and what a search gives back."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cuelens.core.records import Clip, EditTarget
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import count_of
from cuelens.core.tracks.pose import TimeWindow

PICTURE_MODEL = "google/siglip2-base-patch16-224"
HOW_TO_SEARCH = (
    'A search of pictures needs local models, which come with the models extra: pip install ".[models]" in the '
    "CueLens folder. A search by movement needs none."
)
_MOVEMENTS_PER_CLIP = 5


class SearchExample(NamedTuple):
    """The clip, or the span of one, that others should be like."""

    clip: int  # its row
    span: TimeWindow | None = None  # None is the whole clip
    view: int | None = None  # the camera whose pictures count; None is the first
    person: int | None = None  # whose movement counts, from 0; None is whoever moves most


@dataclass(frozen=True)
class SearchRequest:
    """A search by `text`, or else by the look of the example `like`, or with `by_movement` by its movement."""

    text: str = ""
    like: SearchExample | None = None
    by_movement: bool = False
    most: int = 20  # results
    per_clip: int | None = None  # None is one moment, or several movements
    model: str = PICTURE_MODEL

    @property
    def most_per_clip(self) -> int:
        return self.per_clip or (_MOVEMENTS_PER_CLIP if self.by_movement else 1)


class Match(NamedTuple):
    """A span of a clip that fits what was searched for."""

    start: float
    end: float
    time: float  # the moment to show
    score: float  # a similarity, and no probability
    is_weak: bool | None  # whether unrelated clips often score as much; None for a model that has not been measured
    view: int | None = None  # the camera that shows it
    person: int | None = None  # who makes the movement, from 0
    label: str = ""  # what they are called, if the clip has several people


class SearchResult(NamedTuple):
    """A match, with its clip and the searched questions that are about that part of the clip."""

    clip: Clip
    match: Match
    questions: Sequence[StoredQuestion]
    names: Sequence[str]  # of those questions, as commands take them

    @property
    def title(self) -> str:
        """The clip's name, with the person's if it has several."""
        return f"{self.clip.name} ({self.match.label})" if self.match.label else self.clip.name

    @property
    def entry(self) -> dict[str, Any]:
        """The result as the command prints it in JSON."""
        match, views = self.match, self.clip.views
        path = views[match.view or 0].path if views else None
        return {
            "clip": self.clip.name,
            "questions": list(self.names),
            "start": round(match.start, 3),
            "end": round(match.end, 3),
            "score": round(match.score, 4),
            "weak": match.is_weak,
            "time": round(match.time, 3),
            "file": path and str(path),
            "view": None if match.view is None else match.view + 1,
            "person": None if match.person is None else match.person + 1,
        }


class ClipProblem(NamedTuple):
    """Why a clip, or a part of it, was not searched."""

    clip: str  # its name
    cause: str


@dataclass
class SearchReport:
    """The results of a search, best first, and what it could not look at."""

    results: list[SearchResult] = field(default_factory=list)
    searched: int = 0  # clips, among them those in `partly_searched`
    unindexed: int = 0  # clips that wait for the index
    skipped: list[ClipProblem] = field(default_factory=list)
    partly_searched: list[ClipProblem] = field(default_factory=list)
    without_clip: int = 0  # questions

    @property
    def coverage(self) -> str:
        """Says how many clips were searched, and how many were not."""
        sentences = [f"Searched {count_of(self.searched, 'clip')}"]
        if self.partly_searched:
            sentences[0] += f", {len(self.partly_searched):,} only in part"
        if self.unindexed:
            sentences.append(f"Not indexed yet: {count_of(self.unindexed, 'clip')}")
        if self.skipped:
            sentences.append(f"{count_of(len(self.skipped), 'clip')} could not be searched")
        if self.without_clip:
            sentences.append(f"Left out: {count_of(self.without_clip, 'question')} without a clip")
        return ". ".join(sentences) + "."

    @property
    def caution(self) -> str:
        """Says how far the results can be trusted."""
        if not self.results:
            return "Nothing was found."
        if self.results[0].match.is_weak:
            return "Every match is weak, so these clips may not have what you are looking for."
        return "Scores are similarities, so look at a match before you rely on it."

    def causes(self, most: int) -> list[str]:
        """Returns a line for each reason why clips were not searched, the commonest first."""
        problems = [*self.skipped, *self.partly_searched]
        first_clips = {problem.cause: problem.clip for problem in reversed(problems)}
        counts = Counter(problem.cause for problem in problems)
        lines = []
        for cause, count in counts.most_common(most):
            clip = first_clips[cause]
            if count > 1:
                lines.append(f"{clip} and {count - 1:,} more: {cause}")
            else:
                lines.append(cause if cause.startswith(clip) else f"{clip}: {cause}")
        if len(counts) > most:
            lines.append(f"There are {count_of(len(counts) - most, 'more cause')}.")
        return lines


def members_of(results: Sequence[SearchResult]) -> list[EditTarget]:
    """Returns the results' questions as the members of a set, each once."""
    questions = (stored.question for result in results for stored in result.questions)
    return list(dict.fromkeys(EditTarget(question.dataset, question.id) for question in questions))
