import json
from dataclasses import replace

import pytest

from cuelens.app.cli import main
from cuelens.core.batches import IndexBatch, batch_from_dict
from cuelens.core.importing import import_files
from cuelens.core.query.language import select
from cuelens.core.search.request import SearchRequest
from cuelens.core.search.searching import example_named
from cuelens.core.study import Study, clips
from cuelens.core.tracks.readers.by_ending import read_pose
from cuelens.core.tracks.readers.hdf5_pose import write_pose
from cuelens.core.workers.progress import ProgressReporter
from tests.support.searching import report_of, write_pose_study


@pytest.fixture
def poses(tmp_path, old_files):
    return write_pose_study(tmp_path / "poses")


def like_first(path, **options):
    with Study(path) as study:
        request = SearchRequest(like=example_named(study, "first"), by_movement=True, most=50)
    return report_of(path, request, **options)


def lifts_in(report, clip):
    return sorted(r.match.time for r in report.results if r.clip.name == clip and not r.match.is_weak)


def command(capsys, *arguments):
    code = main(["search", *map(str, arguments)])
    return code, *capsys.readouterr()


def test_the_other_repetitions_are_found_with_the_questions_about_them(poses):
    report = like_first(poses)
    assert lifts_in(report, "lifts") == pytest.approx([3.75, 5.62, 7.5, 8.75], abs=0.2)
    assert len(lifts_in(report, "copy")) == 5
    own = sorted((r for r in report.results if r.clip.name == "lifts"), key=lambda result: result.match.start)
    assert [result.names for result in own if not result.match.is_weak] == [[], [], [], ["last"]]
    assert all(result.match.is_weak for result in report.results if result.clip.name == "talk")
    assert report.coverage == "Searched 3 clips. 1 clip could not be searched."
    assert report.causes(5) == ["bare: there is no pose. Attach one, or estimate it."]


def test_a_batch_builds_the_index_and_goes_on_where_it_stopped(poses, runner):
    assert like_first(poses, builds=False).unindexed == 2  # the example's own clip is read at once
    with Study(poses) as study:
        batch, counts = IndexBatch.create([1, 2, 3, 4, 5], by_movement=True), []
        reporter = ProgressReporter(progress=lambda *count: counts.append(count))
        for _ in batch.run(study, runner, reporter):
            if (1, 2) in counts:
                break
        counts.clear()
        list(batch_from_dict(json.loads(json.dumps(batch.as_dict()))).run(study, runner, reporter))
    assert counts == [(0, 1), (1, 1)]
    assert like_first(poses, builds=False).unindexed == 0


def test_a_changed_file_or_offset_is_never_served_from_the_index(poses):
    before = lifts_in(like_first(poses), "copy")
    with Study(poses) as study:
        clip = clips.load(study, example_named(study, "copy").clip)
        clips.change_track(study, clip.row, replace(clip.tracks[0], offset=0.5))
    assert lifts_in(like_first(poses), "copy") == pytest.approx([time + 0.5 for time in before], abs=0.1)
    write_pose(poses.with_name("copy.h5"), read_pose(poses.with_name("talk.h5")))
    assert lifts_in(like_first(poses), "copy") == []


def test_a_damaged_index_is_built_again(poses, tmp_path_factory):
    before = like_first(poses).results
    for number, path in enumerate((tmp_path_factory.getbasetemp() / "cache" / "search-movements").iterdir()):
        data = path.read_bytes()
        path.write_bytes(data[:100] if number % 2 else data[:5000] + bytes(400) + data[5400:])
    assert like_first(poses, builds=False).unindexed == 2
    assert like_first(poses).results == before


def test_a_broken_pose_costs_only_its_clip(poses):
    poses.with_name("talk.h5").write_bytes(b"no pose")
    report = like_first(poses)
    assert (report.searched, len(report.skipped)) == (2, 2)
    assert any(cause.startswith("talk.h5: ") for cause in report.causes(5))


def test_a_window_is_searched_only_within_itself_and_in_its_own_time(poses, write):
    table = write("poses/clips.csv", "clip,recording,start,end,pose,offset\npart,copy.mp4,3,6.5,copy.h5,0\n")
    import_files(poses, [table])
    assert lifts_in(like_first(poses), "part") == pytest.approx([0.75, 2.62], abs=0.2)


def test_the_command_prints_spans_and_saves_only_good_matches_as_a_set(poses, capsys):
    flags = "--like first --movement --where id:copy,talk --per-clip 2 --json --save-set lifts"
    code, out, errors = command(capsys, poses, *flags.split())
    rows = list(map(json.loads, out.splitlines()))
    assert [(row["clip"], row["questions"], row["weak"]) for row in rows] == [
        *[("copy", ["copy"], False)] * 2,
        *[("talk", ["talk"], True)] * 2,
    ]
    assert code == 0 and rows[0]["score"] >= rows[1]["score"] and 1 < rows[0]["end"] - rows[0]["start"] < 1.3
    assert "Searched 2 clips" in errors and "without 2 weak matches" in errors
    with Study(poses) as study:
        assert select(study.catalog, "set:lifts").tolist() == [study.catalog.find_question("copy")]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "nothing to search for"),
        ("waves --movement", "needs an example"),
        ("waves --like first", "not by both"),
        ("--like nobody --movement", 'no question "nobody"'),
        ("--like bare --movement", "bare cannot be the example: there is no pose"),
        ("--like talk --movement --person 3", "no pose of a person 3"),
        ("--like first --movement --at 3..2", "a later end"),
        ("--like first --movement --at 40..42", "Choose a longer one"),
        ("--like first --movement --where id:none", "No question matches"),
        ("--like first --movement --where id:bare", "1 clip could not be searched"),
        ("--like first --movement --where id:talk --save-set a", "every match is weak"),
        ("--like first --movement --save-set a*", "cannot hold *"),
        ("waves --person 1", "--person needs --movement"),
    ],
)
def test_the_command_says_what_is_wrong(poses, capsys, flags, message):
    code, _, errors = command(capsys, poses, *flags.split())
    assert code == 2 and message in errors
