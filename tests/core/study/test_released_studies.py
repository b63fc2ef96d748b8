"""Each release leaves a study here, beside what it saw in it. Neither file is ever written again."""

import json
import shutil

import pytest

from cuelens.core.study import Study, clips
from cuelens.core.study.answers import AnswerReader
from tests.support.folders import STUDIES

# Not what the rules read, which a later release may mend.
STORED = (
    "dataset",
    "question",
    "task",
    "run",
    "kind",
    "source",
    "repeat",
    "response",
    "frames",
    "prompt",
    "tags",
    "note",
)


def seen_in(study):
    reader, runs = AnswerReader(study.db), study.catalog.runs
    seen = {
        "answers": [[row[name] for name in STORED] for row in study.rows()],
        "questions": [
            [question.text, question.options, question.references, question.fields, status]
            for question, status in ((stored.question, stored.status) for stored in reader.questions.values())
        ],
        "tries": [[run.name, answer.label, answer.response] for run in runs for answer in reader.tries(run)],
        "edits": [[edit.action, edit.author, edit.name] for edit in study.catalog.edits],
        "tracks": [
            [track.path.name, track.offset] for row in clips.names(study) for track in clips.load(study, row).tracks
        ],
    }
    for source in ("reviewer", "recorded", "judge"):
        rows = study.rows(verdicts=source)
        seen[source] = [
            [row["question"], row["run"], row["verdict"]] for row in rows if row["verdict"] in ("right", "wrong")
        ]
    return json.loads(json.dumps(seen))


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_study_written_by_a_release_opens_with_all_that_it_held(tmp_path, release):
    expected = json.loads((STUDIES / f"release-{release}.json").read_text(encoding="utf-8"))
    assert all(expected.values())
    with Study(shutil.copy(STUDIES / f"release-{release}.cuelens", tmp_path)) as study:
        assert seen_in(study) == expected
