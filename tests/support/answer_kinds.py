"""A small study with a question of each kind of answer, and a pair."""

import csv

from cuelens.core.importing import import_files
from cuelens.core.study import Study

from .cases import answer
from .clips import write_clip

PARTS = "head | arm | leg"
QUESTIONS = [
    ("id", "answer_kind", "question", "choices", "answer", "start", "end", "counts_with"),
    ("lift", "span", "When is the weight lifted?", "", "[1, 3]", 1, 3, ""),
    ("metres", "number", "How far do they walk, in metres?", "", "2.5 ± 0.5", "", "", ""),
    ("parts", "multi_select", "Which parts move?", PARTS, "A | C", "", "", ""),
    ("order", "ordering", "In which order do they move?", PARTS, "B | A | C", "", "", ""),
    ("sits", "yes_no", "Does the person sit?", "", "no", "", "", "posture"),
    ("stands", "yes_no", "Does the person stand?", "", "yes", "", "", "posture"),
]
REPLIES = {
    "near": ("From 1.2 to 3 seconds.", "2.7", "A, C", "B, A, C", "No", "Yes"),
    "late": ("2.5 - 3.5", "About 4 metres.", "A", "A, B, C", "No", "No"),
    "lost": ("I cannot tell.", "4", "B and C", "B, C, A", "Yes", "No"),
}


def write_kinds(folder):
    write_clip(folder / "clip.mp4", 120)
    with (folder / "kinds.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows((*row, "clip.mp4" if place else "video") for place, row in enumerate(QUESTIONS))
    import_files(folder / "s.cuelens", [folder / "kinds.csv"])
    with Study(folder / "s.cuelens") as study:
        for name, replies in REPLIES.items():
            for question, reply in zip(QUESTIONS[1:], replies, strict=True):
                answer(study, name, question[0], reply)
        answer(study, "dana", "lift", "0.5 - 2.5", kind="human")
    return folder / "s.cuelens"
