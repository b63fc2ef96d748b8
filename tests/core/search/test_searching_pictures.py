import os

import numpy as np
import pytest

from cuelens.core.embedding.client import embed_captions
from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.importing import import_files
from cuelens.core.media import VideoReader
from cuelens.core.search import picture_index
from cuelens.core.search.request import PICTURE_MODEL, SearchRequest
from cuelens.core.search.searching import example_named
from cuelens.core.study import Study
from cuelens.core.workers.process import WorkerPool
from cuelens.core.workers.progress import ProgressReporter
from tests.support.people import RATE, film
from tests.support.searching import report_of

pytestmark = pytest.mark.usefixtures("old_files")
COLOURS = {"red": (220, 20, 20), "green": (20, 170, 40), "blue": (20, 40, 220)}


@pytest.fixture(scope="module")
def workers():
    with WorkerPool() as workers:
        yield workers


def film_discs(path, colours, **options):
    """Shows a disc of each colour for a second."""
    rows, columns = np.mgrid[:96, :96]
    is_disc = (np.hypot(rows - 48, columns - 48) < 32)[..., None]
    pictures = [np.uint8(np.where(is_disc, COLOURS[colour], 255)) for colour in colours.split() for _ in range(RATE)]
    film(path, pictures, **options)


@pytest.fixture(scope="module")
def discs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("discs")
    film_discs(folder / "mixed.mp4", "red red green green green blue")
    film_discs(folder / "blue.mp4", "blue")
    (folder / "broken.mp4").write_text("no video")
    (folder / "clips.csv").write_text("clip,recording,start,end\nlate,mixed.mp4,3,6\n")
    questions = ["red,mixed.mp4,?,a,0,2", "end,mixed.mp4,?,a,5,6", "late,late.mp4,?,a,,", "blue,blue.mp4,?,a,,"]
    questions += ["broken,broken.mp4,?,a,,", "lost,lost.mp4,?,a,,"]
    (folder / "questions.csv").write_text("\n".join(["id,video,question,answer,start,end", *questions]))
    import_files(folder / "s.cuelens", [folder])
    return folder / "s.cuelens"


@pytest.fixture
def one_video(tmp_path, path):
    def one_video(colours, **options):
        film_discs(tmp_path / "one.mp4", colours, **options)
        import_files(path, [tmp_path / "one.mp4"])
        return tmp_path / "one.mp4"

    return one_video


def spans(report):
    return {result.clip.name: (result.match.start, result.match.end) for result in report.results}


def test_words_find_the_moment_and_a_window_only_within_itself(discs, workers):
    green = report_of(discs, SearchRequest("A GREEN circle"), workers)
    assert {result.clip.name for result in green.results[:2]} == {"mixed", "late"}
    assert spans(green)["mixed"] == pytest.approx((2, 5)) and spans(green)["late"] == pytest.approx((0, 2), abs=0.3)
    red = report_of(discs, SearchRequest("a red circle"), workers).results
    assert (red[0].clip.name, red[0].match[:2], red[0].names) == ("mixed", (0, 2), ["red"])
    assert red[1].match.score < red[0].match.score - 0.03
    assert green.coverage == "Searched 3 clips. 2 clips could not be searched."
    assert green.causes(5) == [
        "broken.mp4: this is not a video that can be read, or it is damaged.",
        "lost.mp4: the video was not found.",
    ]


def test_the_best_of_bad_matches_is_called_weak(discs, workers):
    report = report_of(discs, SearchRequest("a giraffe drinks from a river"), workers)
    assert all(result.match.is_weak for result in report.results) and "Every match is weak" in report.caution


def test_an_example_is_its_question_s_interval(discs, workers):
    with Study(discs) as study:
        end, blue = example_named(study, "end"), example_named(study, "blue")
    report = report_of(discs, SearchRequest(like=end), workers)
    assert report.results[0].match.score > 0.98 and report.results[-1].clip.name == "mixed"
    assert spans(report)["late"] == pytest.approx((2, 3), abs=0.3)
    assert spans(report)["mixed"] == (0, 2)  # of its own clip, only other questions' intervals
    assert set(spans(report_of(discs, SearchRequest(like=blue), workers))) == {"mixed", "late"}


def test_a_changed_file_is_indexed_anew_even_with_its_old_date(one_video, path, workers):
    video = one_video("red green")
    status = video.stat()
    assert spans(report_of(path, SearchRequest("a red circle"), workers))["one"] == (0, 1)
    film_discs(video, "green red")
    os.utime(video, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert spans(report_of(path, SearchRequest("a red circle"), workers))["one"] == (1, 2)


def test_a_long_recording_resumes_and_a_damaged_chunk_is_made_again(
    one_video, path, workers, monkeypatch, tmp_path_factory
):
    monkeypatch.setattr(picture_index, "_FRAMES_PER_CHUNK", 2)
    folder = tmp_path_factory.getbasetemp() / "cache" / "search-pictures"
    earlier, counts, request = set(folder.glob("*")), [], SearchRequest("a blue circle")
    one_video("red red red green blue blue")

    def search(cancelled=lambda: False):
        counts.clear()
        reporter = ProgressReporter(cancelled=cancelled, progress=lambda *count: counts.append(count))
        return report_of(path, request, workers, reporter)

    with pytest.raises(Cancelled):
        search(lambda: len(set(folder.glob("*")) - earlier) == 2)
    assert report_of(path, request, workers, builds=False).coverage == "Searched 0 clips. Not indexed yet: 1 clip."
    report = search()
    assert counts == [(0, 2), (2, 2)] and spans(report) == {"one": (4, 6)}
    assert search().results == report.results and counts == []
    max(set(folder.glob("*")) - earlier, key=lambda chunk: chunk.name).write_bytes(b"PK")
    assert spans(search()) == {"one": (4, 6)} and counts


def test_frames_that_cannot_be_decoded_are_counted_and_the_rest_is_searched(one_video, path, workers):
    video = one_video("red green green blue", codec="mjpeg")
    with VideoReader(video) as reader:
        first, last = (reader.index.starts[second * RATE][1].position for second in (1, 2))
    data = video.read_bytes()
    video.write_bytes(data[:first] + bytes(last - first) + data[last:])
    report = report_of(path, SearchRequest("a blue circle"), workers)
    assert spans(report) == {"one": (3, 4)} and report.coverage == "Searched 1 clip, 1 only in part."
    assert report.causes(5) == ["one.mp4: 1 of 4 sampled frames cannot be decoded."]


def test_another_model_does_not_get_this_one_s_vectors(discs, workers, tmp_path):
    report_of(discs, SearchRequest("a circle"), workers)
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    request = SearchRequest("a circle", model=str(tmp_path))
    assert report_of(discs, request, workers, builds=False).unindexed == 3
    with pytest.raises(CueLensError, match="Search needs a SigLIP model"):
        report_of(discs, request, workers)


def test_the_end_of_a_long_text_counts_and_case_does_not(workers):
    filler = "It is a quiet afternoon and nothing much has happened so far. " * 6
    texts = ["a giraffe", "A Giraffe", filler + "A giraffe.", filler + "A violin.", "word " * 100, "\ud83d <eos>"]
    vectors = embed_captions(texts, PICTURE_MODEL, workers, ProgressReporter())
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-4)
    assert vectors[0] @ vectors[1] > 0.9999 and vectors[0] @ vectors[2] > vectors[0] @ vectors[3] + 0.02
