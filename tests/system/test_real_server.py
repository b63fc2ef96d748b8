"""The commands against `transformers serve` on loopback, and the default judge."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

from tests.support.real_servers import free_port, running
from tests.support.studies import MODEL, cli_json, run_cli


@pytest.fixture(scope="module")
def serving(tmp_path_factory):
    """Its address and its model: a copy of the test model that does not cut each frame into tiles."""
    folder = tmp_path_factory.mktemp("served") / "small"
    original = snapshot_download(
        MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"], ignore_patterns="onnx/*"
    )
    shutil.copytree(
        original, folder, copy_function=lambda source, target: Path(target).symlink_to(Path(source).resolve())
    )
    settings = folder / "preprocessor_config.json"
    changed = json.loads(settings.read_text()) | {"do_image_splitting": False}
    settings.unlink()
    settings.write_text(json.dumps(changed))
    port = free_port()
    command = [Path(sys.executable).with_name("transformers"), "serve", folder, "--dtype", "float32"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    address = f"http://127.0.0.1:{port}"
    with running(command, os.environ | {"PYTHONUNBUFFERED": "1"}, f"{address}/health", folder.with_name("log")):
        yield "--server", address, "--model", folder


def test_a_real_server_sees_the_frame_answers_a_try_and_judges(sample, serving, tmp_path):
    asked = ("try", sample, "why", "--run", "alpha", "--prompt", "Which two colours are at the bottom? Be brief.")
    (attempt,) = cli_json(*asked, *serving)
    assert "red" in attempt["response"].lower() and (attempt["frames"], attempt["stand_in"]) == ([10], True)
    assert run_cli("tries", sample, "why", "--run", "alpha", "--pictures", tmp_path / "seen").returncode == 0
    assert [path.name for path in (tmp_path / "seen").iterdir()] == ["try-1-01-frame-10.png"]
    rows = cli_json("ask", sample, "--no-video", "--where", "is:choice", "--max-tokens", 24, *serving)
    ends = {row["question"]: (row["finish"], row["extracted"]) for row in rows}
    assert ends == {"count": ("length", None), "hand": ("stop", "A")}  # on the first, this model never stops
    (verdict,) = cli_json("judge", sample, "--run", "judged", "--max-tokens", 24, *serving)
    assert verdict["verdict"] in ("right", "wrong", "judge_failed") and "rubric" in verdict["judge"]


def test_a_real_models_cut_reply_is_unscored_until_it_is_asked_again_with_more(sample):
    asked = ("ask", sample, "--model", MODEL, "--no-video", "--where", "id:hand")
    (cut,), (whole,) = cli_json(*asked, "--max-tokens", 1), cli_json(*asked)
    assert [(row["finish"], row["verdict"]) for row in (cut, whole)] == [("length", "unparsed"), ("stop", "wrong")]
    assert whole["run"] == cut["run"] and whole["response"].startswith(cut["response"])


def test_the_default_judge_gives_open_answers_a_verdict_a_score_and_a_reason(study_of):
    rows = "same,What does she carry?,A heavy box,She is carrying a big heavy crate.\n"
    rows += "other,What is he climbing?,A ladder,He is eating soup.\n"
    path = study_of({"run.csv": "id,question,answer,response\n" + rows})
    same, other = cli_json("judge", path)
    assert (same["verdict"], other["verdict"]) == ("right", "wrong")
    assert same["score"] >= 0.5 > other["score"] and same["reason"] and other["unsure"] is False
    assert cli_json("score", path)[0]["correct"] == 1
