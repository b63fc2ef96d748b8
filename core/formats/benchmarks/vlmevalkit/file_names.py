"""Parses the run, the dataset and the judge out of the name of a VLMEvalKit file, which records them nowhere else.

A name is <model>_<dataset>_<frames and other settings>, and a scored copy's goes on with _<judge>_score.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.formats.contents import StatedRun

from .datasets import DATASET_NAMES

HARNESS = "VLMEvalKit"
_NO_JUDGE = ("openai", "exact_matching", "extract_matching")
_JUDGE = "|".join((*_NO_JUDGE, r"(?:(?:chat)?gpt|deepseek|qwen|llama|claude|gemini|o\d)[^_]*"))
_SCORED_SUFFIX = re.compile(
    rf"_(?:(?P<matcher>exact_matching|[^_]+)_result|(?:(?P<judge>{_JUDGE})_?)?(?:(?:answer_)?score)?|auxmatch)$"
)
_OTHER_NAMES = "MMBench|CG-?Bench|HumanVBench|MimeQA|SOMA|RealWorldQA|MMMU|MMStar|MME|tdbench|SEEDBench|AI2D|MathVista"
_DATASET = re.compile(rf"_({'|'.join(DATASET_NAMES)}|{_OTHER_NAMES}|VSI-?Bench)", re.I)
_AMOUNT = r"\d{1,6}frame|[\d.]+fps"
_SETTING = re.compile(rf"_(?:{_AMOUNT}|subs|nopack|pack|audio|audiovisual|visual)(?=_|$)")


class ParsedFileName(NamedTuple):
    """What a file's name says."""

    run: StatedRun
    dataset: str  # empty if the file was renamed
    judge: str  # the author of its verdicts


def parse_file_name(path: Path, has_verdicts: bool) -> ParsedFileName:
    """Returns what the name says. A model's name ends where its folder's does, or else before a known dataset."""
    stem, judge = path.stem, HARNESS
    if (has_verdicts or stem.endswith("_score")) and (suffix := _SCORED_SUFFIX.search(stem)):
        stem, judge_name = stem[: suffix.start()], suffix["judge"] or suffix["matcher"]
        if judge_name and judge_name not in _NO_JUDGE:
            judge = f"{HARNESS} with {judge_name}"
    model = next((folder.name for folder in path.parents[:2] if stem.startswith(f"{folder.name}_")), "")
    if not model and (known_dataset := _DATASET.search(stem)):
        model = stem[: known_dataset.start()]
    if not model:
        return ParsedFileName(StatedRun(stem, f"{HARNESS} {stem}"), "", judge)
    rest = stem[len(model) :]
    dataset_end = first_setting.start() if (first_setting := _SETTING.search(rest)) else len(rest)
    words = [word for word in rest[dataset_end:].split("_") if word and not word.endswith("pack")]
    name, settings = " ".join([model, *words]), {"model": model} | _settings(words)
    run = StatedRun(name, f"{HARNESS} {name}", settings | {"claimed": list(settings)})
    return ParsedFileName(run, rest[:dataset_end].strip("_"), judge)


def _settings(words: list[str]) -> dict[str, Any]:
    """Returns a run's settings. Unknown words, such as "reasoning", change how it was asked: they make a variant."""
    settings: dict[str, Any] = {}
    variant = []
    for word in words:
        if not re.fullmatch(f"{_AMOUNT}|subs|audio|audiovisual|visual|only", word):
            variant.append(word)
        elif word.endswith("frame"):
            settings["frames"] = int(word.removesuffix("frame"))
        elif word.endswith("fps"):
            settings["fps"] = word.removesuffix("fps")
        elif word == "subs":
            settings["subtitles"] = True
        elif word == "only":  # AV-SpeakerBench's audio_only
            settings["video"] = False
        else:
            settings["audio"] = word != "visual"
    return settings | {"variant": ", ".join(variant)} if variant else settings
