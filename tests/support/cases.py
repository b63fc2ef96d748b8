"""A study with an answer of every kind, and ways to read exports back. Its people and answers are made up."""

import base64
import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from cuelens.core.importing import import_files
from cuelens.core.records import Reply, Shown
from cuelens.core.review import changes
from cuelens.core.review.steps import commit, step_of
from cuelens.core.study import Study, questions, run_changes, runs
from cuelens.core.study.answer_writing import NewAnswer, add_answer

from .clips import number_on, write_clip

QUESTIONS = """id,video,question,A,B,C,answer,start,end
mixed,clip.mp4,Which hand waves?,left,right,both,A,1,1.2
open,clip.mp4,Why do they wave?,,,,To greet,1,1.2
"""


def answer(study, name, key, *responses, kind="model", settings=None, **reply):
    """Adds a run's repeats to a question, and the run if it is new."""
    row = study.catalog.find_question(key)
    run = next((run for run in study.catalog.runs if run.name == name), None)
    with study.transaction():
        run = run or runs.add(study.db, name, kind, name, settings)
    revision = questions.load(study.db, [row])[row].revision
    for repeat, response in enumerate(responses):
        add_answer(study, run, NewAnswer(row, revision, Reply(response, repeat, **reply)))
    return run


def reword(study, key, text):
    row = study.catalog.find_question(key)
    question = replace(questions.load(study.db, [row])[row].question, text=text)
    commit(study, step_of(changes.revision(study.db, row, question)))


def write_unanswered(folder):
    write_clip(folder / "clip.mp4", 120, size=(320, 192))
    (folder / "questions.csv").write_text(QUESTIONS)
    import_files(folder / "s.cuelens", [folder / "questions.csv"])
    return folder / "s.cuelens"


def write_every_kind(folder):
    path = write_unanswered(folder)
    with Study(path) as study:
        answer(study, "outdated", "mixed", "B")
        answer(study, "dana", "mixed", "C", kind="human")
        reword(study, "mixed", "Which hand is waving?")
        answer(study, "repeats", "mixed", "A", "A", "A", "A", "B", frames=(15, 45, 75, 105))
        answer(study, "shuffled", "mixed", "The answer is C.", shown=Shown(("B", "C", "A")), frames=(0, 45, 119))
        answer(study, "mistaken", "mixed", "B", frames=())
        answer(study, "refuses", "mixed", "I cannot tell.")
        answer(study, "cut", "mixed", "It could be B, or", fields={"finish": "length"})
        answer(study, "failed", "mixed", "", fields={"error": "Failed to obtain answer via API."})
        answer(study, "torn", "mixed", "B", "C")
        run_changes.set_removed(study, answer(study, "removed", "mixed", "C"), True)
        answer(study, "ali", "mixed", "B", "A", "A", kind="human")
        answer(study, "bea", "mixed", "B", kind="human")
        answer(study, "cem", "mixed", "", kind="human")
        for name in ("repeats", "shuffled", "mistaken", "refuses", "cut", "torn"):
            answer(study, name, "open", "For fun", "To rest")
        answer(study, "ali", "open", "Hello", kind="human")
    return path


def svg_text(source):
    return " ".join(" ".join(each.text for each in ElementTree.parse(source).iterfind(".//{*}text")).split())


def svg_pictures(path):
    links = [each.get("{http://www.w3.org/1999/xlink}href") for each in ElementTree.parse(path).iterfind(".//{*}image")]
    return list(map(picture_at, links))


def svg_frames(path):
    return [number_on(picture) for picture in svg_pictures(path)]


def picture_at(link):
    return np.array(Image.open(io.BytesIO(base64.b64decode(link.partition(",")[2]))).convert("RGB"))
