"""Runs searches, and makes studies to search."""

import shutil

from cuelens.core.estimating.study_clips import listed_entries
from cuelens.core.importing import import_files
from cuelens.core.search.searching import search
from cuelens.core.study import Study
from cuelens.core.workers.progress import ProgressReporter
from cuelens.resources import FOLDER

DEMO_CLIPS = FOLDER / "demo" / "clips"
_QUESTIONS = """id,video,question,answer,start,end
first,lifts.mp4,What is lifted first?,a,1.3,2.45
last,lifts.mp4,What is lifted last?,a,8.1,9.4
copy,copy.mp4,What is lifted?,a,,
talk,talk.mp4,Who waves?,a,,
bare,bare.mp4,Who is there?,a,,
"""


def write_pose_study(folder):
    """Makes a study of two clips of the same five lifts, one of two people talking, and one without a pose."""
    folder.mkdir(exist_ok=True)
    for name, source in (
        ("lifts", "exercise-third_person"),
        ("copy", "exercise-third_person"),
        ("talk", "conversation"),
    ):
        for ending in (".mp4", ".h5"):
            shutil.copyfile(DEMO_CLIPS / f"{source}{ending}", folder / f"{name}{ending}")
    shutil.copyfile(DEMO_CLIPS / "mime.mp4", folder / "bare.mp4")
    (folder / "questions.csv").write_text(_QUESTIONS)
    import_files(folder / "s.cuelens", [folder])
    return folder / "s.cuelens"


def report_of(path, request, workers=None, reporter=None, where="", builds=True):
    with Study(path) as study:
        entries = listed_entries(study, where)
        *_, report = search(study, request, entries, workers, reporter or ProgressReporter(), builds=builds)
    return report
