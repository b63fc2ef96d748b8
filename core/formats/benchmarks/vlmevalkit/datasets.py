"""Lists what VLMEvalKit's code does for each dataset: what its `score` means, and how it chooses frames."""

import re
from functools import lru_cache
from typing import NamedTuple

from cuelens.core.formats.benchmarks.definitions import name_key

JUDGED = 0  # in place of a top mark: the cell holds a judge's reply, as in {'pred': 'yes', 'score': 4}


class DatasetRules(NamedTuple):
    """How VLMEvalKit scores one dataset, and samples its videos. The defaults are those of most datasets."""

    top: int | None = 1  # its score's top mark; None where it is not known
    sampling: str | None = "vlmevalkit"  # the rule for a number of frames; None where it is not known
    has_rate: bool = True  # whether a rate takes that many frames a second from the whole video
    is_partial: bool = False  # a score from 0 to 1 may be a fraction


_UNKNOWN = DatasetRules(None, None, has_rate=False)
_FRAMES_UNKNOWN = DatasetRules(sampling=None, has_rate=False)

# A dataset is known by a part of its name. The longest part that fits is taken.
_DATASETS = {
    "AV-SpeakerBench": DatasetRules(),
    "CGBench": _FRAMES_UNKNOWN,
    "CGBench_MCQ_Grounding": _FRAMES_UNKNOWN._replace(is_partial=True),
    "DREAM-1K": DatasetRules(None),
    "EgoExoBench": _FRAMES_UNKNOWN,
    "HallusionBench": _FRAMES_UNKNOWN,
    "LongVideoBench": DatasetRules(),
    "MLVU": DatasetRules(),
    "MLVU_OpenEnded": DatasetRules(10),  # the sum of two marks from 1 to 5
    "MMBench_Video": DatasetRules(3),
    "MMVet": _FRAMES_UNKNOWN._replace(is_partial=True),
    "moviechat1k": _FRAMES_UNKNOWN._replace(top=JUDGED),
    "MVBench": DatasetRules(sampling="mvbench", has_rate=False),
    "MVBench_MP4": DatasetRules(sampling="internvl"),
    "MVTamperBench": DatasetRules(sampling="mvbench", has_rate=False),
    "QBench_Video": DatasetRules(),
    "QBench_Video_VQA": DatasetRules(2),
    "TempCompass": DatasetRules(),
    "V2PBench": _FRAMES_UNKNOWN,
    "VDC": DatasetRules(JUDGED),
    "Video-MME": DatasetRules(),
    "Video_Holmes": DatasetRules(),
    "Video_MMLU": DatasetRules(JUDGED),
    "Video_TT": DatasetRules(),
    "VideoMMMU": DatasetRules(None),
    "WorldSense": DatasetRules(),
}
DATASET_NAMES = tuple(_DATASETS)
_LONGEST_FIRST = sorted(((name_key(name), name) for name in _DATASETS), key=lambda pair: -len(pair[0]))
# The models that are given the video's file, and choose its frames by their own code.
_TAKES_FILES = re.compile(
    r"qwen(2|25|3)(vl|omni)|qwen3\d|gemini|llava(onevision|video|nextvideo)|videollava|videochat|chatunivi|llamavid|"
    r"pllava|cambrians|longvita|varcovision|vlm3r|vlaathinker|vlmr1|wethink|treevgr|thyme|covt|qtunevl"
)


@lru_cache(maxsize=1024)
def rules_for_dataset(name: str) -> DatasetRules:
    """Returns the rules for a dataset, given its name or that of one of its files."""
    key = name_key(name)
    return next((_DATASETS[dataset] for dataset_key, dataset in _LONGEST_FIRST if dataset_key in key), _UNKNOWN)


def chooses_own_frames(model: str) -> bool:
    """Returns whether a model ignores the dataset's frames, so that it is unknown which ones it saw."""
    return bool(_TAKES_FILES.search(name_key(model)))
