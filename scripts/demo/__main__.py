"""Writes resources/demo: the clips, their tracks, and the study with real models' answers, and its evidence."""

import argparse
import shutil
from pathlib import Path

import numpy as np

from cuelens.core.demo import RECORDED_EVIDENCE
from cuelens.core.estimating.options import EstimateOptions
from cuelens.core.estimating.study_clips import clips_to_estimate, estimate_clips
from cuelens.core.importing import import_files
from cuelens.core.inference.asking import ask_all
from cuelens.core.inference.model import Model
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.inference.setup import Setup
from cuelens.core.study import Study
from cuelens.core.study.study import estimates_folder
from cuelens.core.tracks import write_pose
from cuelens.core.workers.process import WorkerPool
from cuelens.core.workers.progress import ProgressReporter

from .evidence import record_evidence
from .film import FPS, write_video
from .scenes import SCENES
from .speech import speak, write_captions

FOLDER = Path(__file__).parents[2] / "resources" / "demo"
SETUPS = (
    Setup(Model("HuggingFaceTB/SmolVLM2-500M-Video-Instruct"), frames=8),
    Setup(Model("HuggingFaceTB/SmolVLM2-500M-Video-Instruct"), frames=0),
    Setup(Model("HuggingFaceTB/SmolVLM2-256M-Video-Instruct"), frames=4),
    Setup(Model("HuggingFaceTB/SmolVLM2-256M-Video-Instruct"), frames=0),
)


def make_clips(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for scene in SCENES:
        sound, turns = speak(scene)
        first = folder / scene.video(next(iter(scene.cameras)))
        times = np.arange(round(scene.seconds * FPS)) / FPS
        write_pose(first.with_suffix(".h5"), [actor.track(times) for actor in scene.actors])
        if turns:
            write_captions(first.with_suffix(".vtt"), turns)
        for view, camera in scene.cameras.items():
            print("Filming", scene.video(view), flush=True)
            write_video(folder / scene.video(view), scene, camera, sound, turns)


def estimate_lifter(path: Path) -> None:
    """Estimates the exercise's pose. Evidence by parts needs to know where the limbs are in the picture."""
    shutil.rmtree(estimates_folder(path), ignore_errors=True)
    with Study(path) as study, WorkerPool() as workers:
        clips = clips_to_estimate(study, [study.catalog.find_question("lift-count")])
        reporter = ProgressReporter(warn=print)
        for _ in estimate_clips(study, workers, EstimateOptions("pose"), clips, reporter, since=study.now()):
            pass


def make_study(folder: Path) -> None:
    path = folder / "demo.cuelens"
    path.unlink(missing_ok=True)
    RECORDED_EVIDENCE.write_bytes(b"")
    import_files(path, [folder / "questions.csv"], dataset="demo")
    estimate_lifter(path)
    with Study(path) as study, ModelRunner() as runner:
        for setup in SETUPS:
            for answer in ask_all(study, runner, setup, range(1, study.catalog.size + 1), ProgressReporter(warn=print)):
                print(answer["run"], answer["question"], repr(answer["response"]), flush=True)
        study.db.execute("VACUUM")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep-clips", action="store_true", help="only ask the models again")
    if not parser.parse_args().keep_clips:
        make_clips(FOLDER / "clips")
    make_study(FOLDER)
    record_evidence()
