"""The run, the dataset and the judge in the name of a file of VLMEvalKit.

A name is <model>_<dataset>_<frames and other settings>, and a scored copy's goes on with _<judge>_score.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.formats.contents import StatedRun

from .datasets import NAMES

HARNESS = "VLMEvalKit"
_NO_JUDGE = ("openai", "exact_matching", "extract_matching")
_JUDGE = "|".join((*_NO_JUDGE, r"(?:(?:chat)?gpt|deepseek|qwen|llama|claude|gemini|o\d)[^_]*"))
_SCORED = re.compile(
    rf"_(?:(?P<matcher>exact_matching|[^_]+)_result|(?:(?P<judge>{_JUDGE})_?)?(?:(?:answer_)?score)?|auxmatch)$"
)
_OTHER_NAMES = "MMBench|CG-?Bench|HumanVBench|MimeQA|SOMA|RealWorldQA|MMMU|MMStar|MME|tdbench|SEEDBench|AI2D|MathVista"
_DATASET = re.compile(rf"_({'|'.join(NAMES)}|{_OTHER_NAMES}|VSI-?Bench)", re.I)
_AMOUNT = r"\d{1,6}frame|[\d.]+fps"
_SETTINGS = re.compile(rf"_(?:{_AMOUNT}|subs|nopack|pack|audio|audiovisual|visual)(?=_|$)")


class Names(NamedTuple):
    run: StatedRun
    dataset: str  # empty if the file was renamed
    judge: str


def names_in(path: Path, has_verdicts: bool) -> Names:
    stem, judge = path.stem, HARNESS
    if (has_verdicts or stem.endswith("_score")) and (ending := _SCORED.search(stem)):
        stem, named = stem[: ending.start()], ending["judge"] or ending["matcher"]
        if named and named not in _NO_JUDGE:
            judge = f"{HARNESS} with {named}"
    model = next((folder.name for folder in path.parents[:2] if stem.startswith(f"{folder.name}_")), "")
    if not model and (known := _DATASET.search(stem)):
        model = stem[: known.start()]
    if not model:
        return Names(StatedRun(stem, f"{HARNESS} {stem}"), "", judge)
    rest = stem[len(model) :]
    end = first.start() if (first := _SETTINGS.search(rest)) else len(rest)
    words = [word for word in rest[end:].split("_") if word and not word.endswith("pack")]
    name, settings = " ".join([model, *words]), {"model": model} | _settings(words)
    run = StatedRun(name, f"{HARNESS} {name}", settings | {"claimed": list(settings)})
    return Names(run, rest[:end].strip("_"), judge)


def _settings(words: list[str]) -> dict[str, Any]:
    """Words such as "reasoning" change how the model was asked, and not what: they make a variant of the run."""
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
