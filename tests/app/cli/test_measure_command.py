import shutil

from tests.support.studies import cli_json, run_cli


def test_measure_gives_each_chosen_clip_its_values_or_its_problem(tmp_path, sample_folder):
    folder, study = shutil.copytree(sample_folder, tmp_path / "files"), tmp_path / "s.cuelens"
    run_cli("import", study, folder)
    assert "Measure the clips" in run_cli("score", study, "--where", "clip_cuts:0").stderr
    (squat,) = cli_json("measure", study, "--no-models", "--where", "task:Counting")
    assert (squat["clip"], squat["questions"]) == ("squat", ["files/count"])
    assert (squat["clip_repetitions"], squat["clip_loudness"], squat["clip_problem"]) == (2, None, None)

    (folder / "clips/talk.mp4").write_bytes(b"")
    done = run_cli("measure", study, "--no-models")
    assert done.returncode == 0
    assert done.stderr.splitlines() == ["cuelens: Measures: 1 clip.", "cuelens: talk.mp4: the file is empty."]
    assert "the file is empty" in done.stdout.splitlines()[2]
