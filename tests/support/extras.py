"""A study with evidence, tries, a pose, notes and tags. Whatever a user wrote or named holds a marker."""

from dataclasses import replace

import numpy as np

from cuelens.core.evidence.job import EvidenceJob
from cuelens.core.evidence.records import EvidenceKind
from cuelens.core.importing import import_files
from cuelens.core.inference.model import Model
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.inference.tries import setup_of, try_again
from cuelens.core.review.marking import mark
from cuelens.core.study import Study
from cuelens.core.tracks import write_pose

from .asking import QUIET, answer_of, question_of
from .backends import registered
from .cues import LookingBackend, write_cue
from .markers import marker
from .reviewing import undo
from .studies import squatting

TYPED = "<img src=x onerror=ran=1> &amp; {{7*7}}"  # must be shown as it is
SQUARE = (0.8, 0.2)  # where the red square is, in frame 17 alone


def write_with_extras(folder):
    """The run "theirs" saw frames 7, 17, 27 and 37, and has a stand-in's evidence. Four other runs are wrong."""
    write_cue(folder / "clip.mp4", frames=[17], at=SQUARE)
    write_pose(folder / "clip.h5", [squatting(np.arange(40) / 10)])
    files = {
        "q.csv": "id,video,question,A,B,answer,start,end\nq,clip.mp4,Is anything red?,Nothing,A square,B,1.6,1.9\n",
        **{f"wrong{number}.csv": "id,response\nq,A\n" for number in range(4)},
        "theirs.csv": "id,response,frames\nq,B,7 17 27 37\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    import_files(path := folder / "s.cuelens", [folder / name for name in files])
    with Study(path) as study, ModelRunner() as runner, registered("looking", LookingBackend):
        answer = answer_of(study, "q", "theirs")
        measured, tried = (
            Model(f"/{marker('home')}/{marker(name)}", backend="looking") for name in ("measured", "tried")
        )
        for kind in (EvidenceKind.FRAMES, EvidenceKind.SWEEP, EvidenceKind.REGIONS):
            list(EvidenceJob(study, answer, measured, kind).run(runner, QUIET))
        setup = setup_of(study, answer, question_of(study, answer), tried)
        prompt = f"{marker('prompt')} {{question}}\n{{options}}"
        try_again(study, runner, answer, replace(setup, frames=0, prompt=prompt), QUIET)
        for note in (marker("overwritten"), f"{marker('note')} {TYPED}", marker("undone")):
            mark(study, [1], note=note, author="ann")
        undo(study, "ann")
        mark(study, [1], study.catalog.find_run("wrong0"), tags=[marker("tag")])
    return path
