"""The verdict in a sample of lmms-eval. Each task has its own metric object, and many hold only the makings of one."""

import re
from collections.abc import Sequence
from typing import Any

from ..records import Outcome, Question, Source, Verdict
from . import cells
from .by_column import cell_texts
from .table import Row, cell_text

_STANDARD = frozenset(
    {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "input", "input_media", "token_counts"}
    | {"submission", "doc_hash", "prompt_hash", "target_hash"}
)
GOLD = ("gt_answer", "gt-answer", "ground_truth", "answer")
_PICKS = ("pred_answer", "parsed_pred", "pred", "prediction")
_MARKS = ("Correctness", "rating", "is_correct", "correct", "score")
NOT_FIELDS = frozenset(
    {*GOLD, *_PICKS, *_MARKS, "question", "video-llm-prediction", "match_success", "chatgpt_response"}
)
_RANDOM = "no option was found in the reply, so the harness picked one at random"
_BEST_ANSWER = re.compile(r"Best (answer|option):")


def details_of(row: Row) -> dict[str, Any]:
    """All of a sample's metric objects as one."""
    merged: dict[str, Any] = {}
    for key, value in reversed(row.items()):
        if key not in _STANDARD and isinstance(value, dict):
            merged |= value
    return merged


def _first_key(details: dict[str, Any], keys: Sequence[str], types: tuple[type, ...]) -> str:
    for key in keys:
        if key in details and isinstance(details[key], types):
            return key
    return ""


class Metrics:
    def __init__(self, task: str, rows: Sequence[Row], details: Sequence[dict[str, Any]]) -> None:
        self._task = task
        self._author = f"lmms-eval {task}"
        self._scale = cells.scale_of(cell_texts([own.get("score") for own in details]))
        # A bare number is a verdict when it is never anything but 0 or 1.
        bare = [key for key, value in rows[0].items() if key not in _STANDARD and isinstance(value, int | float)]
        either = [key for key in bare if all(row.get(key) in (0, 1, None) for row in rows)]
        named = [key for key in either if re.search("match|acc|correct|score", key.lower())]
        self._bare = next(iter(named or (either if len(bare) == 1 else ())), None)

    def verdict(self, row: Row, details: dict[str, Any], about: Question, response: str) -> Verdict | None:
        pick = self._pick(details, about)
        fault = _RANDOM if self._was_random(row, about, response) else ""
        mark = _first_key(details, _MARKS, (str, int, float))
        if mark:
            found = self._marked(details, mark, pick)
        elif self._bare:
            found = cells.recorded(cell_text(row.get(self._bare)), self._author)
        elif pick is not None and about.references and (about.options or re.fullmatch("[A-Z]", about.references[0])):
            found = cells.derived(pick.upper() in about.references, self._author, pick or None)
        else:
            return None
        return found._replace(fault=fault) if found and found.fault != fault else found

    def _marked(self, details: dict[str, Any], key: str, pick: str | None) -> Verdict | None:
        mark, judged = cell_text(details[key]).strip(), cell_text(details.get("chatgpt_response"))
        if mark == "-1" or (details.get("match_success") is False and not judged):
            reason = "its rules could not read the reply, and the judge gave no verdict"
            if mark == "-1":
                return cells.judge_failed(self._author, reason)
            found = cells.recorded(mark, self._author)
            return found and found._replace(outcome=Outcome.JUDGE_FAILED, reason=reason)
        if key == "Correctness":
            outcome = {"yes": Outcome.RIGHT, "no": Outcome.WRONG}.get(mark.lower(), Outcome.JUDGE_FAILED)
            score = details.get("score")
            share = min(max(score / 5, 0), 1) if isinstance(score, int | float) and abs(score) < 1e6 else None
            return Verdict(Source.RECORDED, outcome, self._author, score=share)
        scale = self._scale if key == "score" else 1
        return cells.recorded(mark, self._author, pick if pick and len(pick) == 1 else "", judged, scale)

    @staticmethod
    def _pick(details: dict[str, Any], about: Question) -> str | None:
        """The option that the harness read from the reply."""
        pick = details[key] if (key := _first_key(details, _PICKS, (str, int))) else None
        if isinstance(pick, int):
            return about.options[pick].key if 0 <= pick < len(about.options) else ""
        return None if pick is None else cell_text(pick).strip()

    def _was_random(self, row: Row, about: Question, response: str) -> bool:
        """These tasks record a pick for every reply. Which ones were guesses follows from how they search it."""
        if "lvb_acc" in row:
            return not re.search("[A-E]", _BEST_ANSWER.sub("", response))
        if self._task.startswith(("egoschema", "nextqa_mc")) and about.options:
            padded = f" {response.strip(',.!?;:')} "
            by_letter = any(re.search(rf"\({key}\)|{key}[ .]", padded) for key, _ in about.options)
            return not by_letter and not any(text.lower() in padded.lower() for _, text in about.options)
        return False
