"""Text on screen and question topics, measured with their real models."""

import csv
import io
import subprocess

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from cuelens.core.importing import import_files
from cuelens.core.measuring import job
from cuelens.core.measuring.protocol import MeasureTools
from cuelens.core.measuring.registry import MEASURES
from cuelens.core.query.language import select
from cuelens.core.study import Study
from cuelens.core.workers.process import WorkerPool
from cuelens.core.workers.progress import ProgressReporter

SIZE, RATE = (480, 270), 5
SUBJECTS = ["dog", "old woman", "red car", "chef", "horse", "boy in blue", "bus", "cat"]
WORDINGS = {
    "count": ["How many times does the {} stop?", "How many times did the {} turn around?"],
    "cause": ["Why does the {} stop?", "Why did the {} stop so suddenly?"],
    "direction": ["Which direction is the {} moving?", "In which direction does the {} move?"],
    "feeling": ["How does the {} feel?", "How does the {} seem to feel?"],
}
QUESTIONS = [(kind, text.format(subject)) for kind, texts in WORDINGS.items() for text in texts for subject in SUBJECTS]


@pytest.fixture(scope="module")
def tools():
    with WorkerPool() as workers:
        yield MeasureTools(workers, ProgressReporter())


def measured(path, name, tools):
    """Runs one measure, and returns each of its fields as a text for each question."""
    with Study(path) as study:
        list(job.measure(study, [MEASURES[name]], None, tools))
        columns = [study.catalog.column(field.name) for field in MEASURES[name].fields]
        return [[column.values[code] for code in column.codes] for column in columns]


def table(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def write_video(path, seconds, draw_on):
    """Writes drifting blobs, on which `draw_on` draws. It is given a pen and the time."""
    blobs = Image.fromarray(np.random.default_rng(0).integers(40, 200, (9, 16, 3), np.uint8)).resize(SIZE)
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", RATE, {"preset": "ultrafast"})
        stream.width, stream.height = SIZE
        for number in range(seconds * RATE):
            image = Image.fromarray(np.roll(blobs, number // RATE, axis=1))
            draw_on(ImageDraw.Draw(image), number / RATE)
            file.mux(stream.encode(av.VideoFrame.from_image(image)))
        file.mux(stream.encode())


def caption(text, language, start=0, end=99):
    file = subprocess.check_output(["fc-list", "-f", "%{file}\n", f":lang={language}"], text=True).splitlines()
    if not file:
        pytest.skip(f"needs a font for {language}")
    font = ImageFont.truetype(min(file, key=len), 20)

    def draw_on(pen, time):
        if start <= time < end:
            pen.text((90, 220), text, "white", font, stroke_width=1, stroke_fill="black")

    return draw_on


def patterns(pen, _):
    pen.rectangle((0, 0, 480, 200), "white")
    for left in range(20, 460, 20):
        pen.ellipse((left, 30, left + 14, 44), outline="black", width=2)
        pen.rectangle((left, 110, left + 6, 150), "black")


@pytest.mark.parametrize(
    ("text", "language", "words"),
    [
        ("The next morning", "en", "The next morning"),
        ("第二天早上", "zh-cn", "第二天早上"),
        ("Жизнь идёт дальше", "ru", ""),
    ],
)
def test_a_caption_of_one_second_is_found_and_read_if_its_script_is_known(
    tmp_path, study_of, tools, text, language, words
):
    write_video(tmp_path / "a.mp4", 12, caption(text, language, 7.4, 8.4))
    path = study_of({"q.csv": "id,question,answer,video\n1,Who?,Ann,a.mp4\n"})
    assert measured(path, "text", tools) == [["yes"], [words]]


def test_patterns_are_no_text_and_a_broken_clip_is_blank(tmp_path, study_of, write, tools):
    write_video(tmp_path / "a.mp4", 1, patterns)
    write("b.mp4", b"not a video")
    path = study_of({"q.csv": "id,question,answer,video\n1,Who?,Ann,a.mp4\n2,Why?,So,b.mp4\n"})
    assert measured(path, "text", tools) == [["no", ""], ["", ""]]


def test_a_window_has_only_the_text_that_lies_within_it(tmp_path, study_of, tools):
    write_video(tmp_path / "a.mp4", 6, caption("Part two", "en", 3))
    clips = "clip,recording,start,end\nfirst,a.mp4,0,3\nsecond,a.mp4,3,6\n"
    path = study_of({"clips.csv": clips, "q.csv": "id,question,answer,video\n1,Who?,Ann,first\n2,Why?,So,second\n"})
    assert measured(path, "text", tools) == [["no", "yes"], ["", "Part two"]]


def questions_file(texts, first=0):
    return table(["id", "question", "answer"], *([number, text, "so"] for number, text in enumerate(texts, first)))


def test_topics_go_by_what_is_asked_and_each_name_works_in_a_query(study_of, tools):
    path = study_of({"q.csv": questions_file(text for _, text in QUESTIONS)})
    (topics,) = measured(path, "topics", tools)
    kinds = {
        topic: {kind for (kind, _), found in zip(QUESTIONS, topics, strict=True) if found == topic} for topic in topics
    }
    assert all(len(of_topic) == 1 for of_topic in kinds.values())
    for kind, word in {"count": "many", "cause": "why", "direction": "direction", "feeling": "feel"}.items():
        assert any(word in topic for topic in kinds if kinds[topic] == {kind})
    with Study(path) as study:
        for topic in kinds:
            rows = [row for row, found in enumerate(topics, 1) if found == topic]
            assert select(study.catalog, f'question_topic:"{topic}"').tolist() == rows


def test_topics_do_not_depend_on_the_order_and_take_in_new_questions(tmp_path, study_of, write, tools):
    texts = [text for _, text in QUESTIONS]
    import_files(tmp_path / "other.cuelens", [write("other.csv", questions_file(reversed(texts)))])
    (expected,) = measured(tmp_path / "other.cuelens", "topics", tools)
    measured(study_of({"first.csv": questions_file(texts[:40])}), "topics", tools)
    path = study_of({"second.csv": questions_file(texts[40:], 40)})
    assert measured(path, "topics", tools) == [expected[::-1]]


@pytest.mark.parametrize(
    "texts",
    [
        ["What is being mimed?"] * 3,
        ["“I lost it.” What is the speaker's emotion?", "“Why me? Why?” What is the speaker's emotion?"],
        ["What is the dog doing?", "What is the cat doing?", "?"],
    ],
)
def test_questions_that_all_ask_the_same_have_no_topics(study_of, tools, texts):
    assert measured(study_of({"q.csv": questions_file(texts)}), "topics", tools) == [[""] * len(texts)]
