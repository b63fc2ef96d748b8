"""The frames that are reconstructed for a harness's run, on a real video of 10 s at 30 frames a second."""

import json

import pytest

from cuelens.core.formats.sampling import Sampling
from cuelens.core.importing import import_files
from cuelens.core.inference.given_pictures import reconstructed_frames
from cuelens.core.inference.pictures import frame_index_of
from cuelens.core.study import Study, clips
from cuelens.core.study.answers import AnswerReader
from tests.support.clips import write_clip
from tests.support.reading import lines, runs_of

EVERY_SECOND = tuple(range(0, 300, 30))


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("video") / "vid.mp4", 300)


@pytest.fixture
def frames_of(path, video):
    def import_and_reconstruct(*files):
        import_files(path, files, media=video.parent)
        with Study(path) as study, study.reading():
            reader = AnswerReader(study.db, None)
            return [
                reconstructed_frames(answer, clips.load(study, reader.questions[answer.question].clip))
                for answer in reader.answers(study.catalog.runs[0])
            ]

    return import_and_reconstruct


def lmms_log(write, adapter, arguments, task="videomme"):
    config = {"model": adapter, "model_args": f"pretrained=org/m,{arguments}"}
    write("out/20260101_120000_results.json", json.dumps({"results": {}, "configs": {}, "config": config}))
    sample = {"doc_id": 0, "target": "B", "filtered_resps": "B", "input": "Who?", "metric": {"videoID": "vid"}}
    return write(f"out/20260101_120000_samples_{task}.jsonl", lines([sample]))


@pytest.mark.parametrize(
    ("adapter", "arguments", "frames"),
    [
        ("qwen3_vl", "fps=1,max_num_frames=384", (0, 33, 66, 100, 133, 166, 199, 233, 266, 299)),
        ("qwen3_vl", "fps=2,max_num_frames=5", (0, 100, 199, 299)),
        ("qwen2_5_vl", "max_num_frames=4", (0, 100, 199, 299)),
        ("llava_vid", "max_frames_num=64", EVERY_SECOND),
        ("llava_vid", "max_frames_num=4", (0, 99, 199, 299)),
        ("llava_vid", "max_frames_num=12,force_sample=True", (0, 27, 54, 81, 108, 135, 163, 190, 217, 244, 271, 299)),
        ("llava_onevision", "max_frames_num=4", (0, 99, 199, 299)),
        ("internvl2", "num_frame=8", (18, 55, 93, 130, 168, 205, 242, 280)),
        ("my_adapter", "max_frames_num=8", None),
        ("gemini", "fps=1", None),
    ],
)
def test_lmms_evals_frames_follow_the_models_adapter(write, frames_of, adapter, arguments, frames):
    assert frames_of(lmms_log(write, adapter, arguments)) == [frames]


def test_a_task_that_picks_its_own_pictures_gets_no_frames(write, frames_of):
    assert frames_of(lmms_log(write, "llava_onevision", "max_frames_num=4", "longvideobench_val_i")) == [None]


KIT = "index\tvideo\tbound\tstart\tend\tquestion\tanswer\tprediction\n0\tvid.mp4\t{}\t2\t8\t{}?\tx\tx\n"


def test_each_dataset_of_one_vlmevalkit_run_has_its_own_rule(write, frames_of):
    datasets = {"MVBench": True, "MVBench_MP4": False, "Video-MME": False, "NewBench": False}
    files = [write(f"M/M_{name}_4frame.tsv", KIT.format(bound, name)) for name, bound in datasets.items()]
    assert set(frames_of(*files)) == {(82, 127, 172, 217), (37, 112, 187, 261), (60, 120, 180, 240), None}


def test_a_model_that_vlmevalkit_hands_the_file_gets_no_frames(write, frames_of):
    file = write("Qwen2.5-VL-7B/Qwen2.5-VL-7B_Video-MME_4frame.tsv", KIT.format(False, "Who"))
    assert frames_of(file) == [None]


@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("gpt4o_max-frames_64_text-only_False", EVERY_SECOND),
        ("llava_video_max-frames_4_text-only_False_title_False", (0, 99, 199, 299)),
        ("qwen_text-only_False_fps0.5_768frames_title_False", (0, 100, 199, 299)),
        ("internvl_text-only_False_fps1.0_64frames_title_False", (18, 55, 93, 130, 168, 205, 242, 280)),
        ("video_llama_text-only_False_fps1.0_180frames_title_False", None),
        ("qwen_text-only_True_fps2.0_768frames_title_False", None),
    ],
)
def test_the_number_in_a_mimeqa_files_name_is_only_the_most_frames(write, frames_of, name, frames):
    rows = "file,question,question type,timestamp,generated_response\nvid.mp4,Why?,Social Judgment,,For fun.\n"
    assert frames_of(write(f"{name}_annotation_generated.csv", rows)) == [frames]


def test_a_run_shows_the_rule_that_its_adapter_gave_it(write, path):
    import_files(path, [lmms_log(write, "llava_vid", "max_frames_num=64")])
    assert [runs_of(path)["m"][name] for name in ("frames", "fps", "sampling")] == [64, 1, "llava-1fps"]
    assert Sampling("llava-1fps", 64).words == "1 a second, at most 64, by LLaVA-Video's rule"


def test_a_stretch_that_the_video_does_not_reach_has_no_frames(video):
    assert Sampling("middle", 4).of_clip(frame_index_of(video), -20, 5) == ()
