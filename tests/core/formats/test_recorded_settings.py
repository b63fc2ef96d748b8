"""Which settings are kept of harnesses' files, and that keys are not among them."""

import json

import pytest

from cuelens.core.formats.benchmarks.harness_settings import of_inspect, of_vlmevalkit
from cuelens.core.formats.recorded_settings import flat_settings
from cuelens.core.importing import import_files
from cuelens.core.study import Study, answer_inputs

SECRET = "Zq7xW2pL9mN4vB8cR1tY6uK3"


@pytest.mark.parametrize(
    "settings",
    [
        *(
            {name: "hunter2"}
            for name in ("api_key", "apiKey", "OPENAI_API_KEY", "key", "token", "hf_token", "password")
        ),
        *({name: "hunter2"} for name in ("use_auth_token", "client-secret", "api_keys", "Authorization", "judge-key")),
        {"default_headers": {"X-Anything": "hunter2"}},
        {"client": [{"auth": ["me", "hunter2"]}]},
        {"base_url": "https://me:hunter2@example.org/v1"},
        {"endpoint": "https://example.org/v1?code=hunter2"},
        {"endpoint": f"https://example.org/{SECRET}/v1"},
        {"judge_args": '{"api_key": "hunter2", "temperature": 0}'},
        {"judge_args": "{'key': 'hunter2'}"},
        {"command": "run.py --key hunter2 --verbose"},
        {"extra": "region=eu;token=hunter2"},
        {"model": f"sk-proj-{SECRET}"},
        {"note": f"sent with Bearer {SECRET}"},
        {"unheard_of": SECRET},
        {"unheard_of": [f"hf_{SECRET}"]},
        {f'"Authorization":"Bearer {SECRET}': "="},
    ],
)
def test_keys_are_left_out_under_any_name_and_inside_any_value(settings):
    kept = json.dumps(flat_settings(settings))
    assert "hunter2" not in kept and SECRET not in kept


def test_settings_that_only_look_like_keys_are_kept():
    commit = "0b989202617df24abf55875a992d50d619356911"
    settings = {"max_new_tokens": "16", "reasoning_tokens": 4096, "tokenizer": "org/t", "eos_token": "</s>"}
    settings |= {"revision": commit, "transformers": "4.50", "keyframes": "scene", "system_prompt": "The key: watch."}
    assert flat_settings(settings) == {
        "max_tokens" if name == "max_new_tokens" else name: str(value) for name, value in settings.items()
    }


def test_vlmevalkits_commit_and_command_are_kept_unless_the_replies_were_reused(tmp_path, write):
    assert of_vlmevalkit(tmp_path / "T20250101_G1a2b3c4d" / "m_d.xlsx") == {"harness_version": "1a2b3c4d"}
    argv = ["run.py", "--data", "A", "B", "--temperature=0.6", "--key", "hunter2", "--use-vllm", "--work-dir", "/out"]
    write("status.json", json.dumps({"commit": "0b989202", "argv": argv}))
    assert of_vlmevalkit(tmp_path / "m_d.xlsx") == {
        "temperature": "0.6",
        "use_vllm": "yes",
        "harness_version": "0b989202",
    }
    write("status.json", json.dumps({"commit": "0b989202", "argv": argv, "datasets": {"A": {"source_run": "T1"}}}))
    assert of_vlmevalkit(tmp_path / "m_d.xlsx") == {}


@pytest.mark.parametrize("odd", [None, 3, "text", [1, [2]], {"a": {"b": None}}])
def test_a_header_of_any_shape_is_no_error(odd):
    names = ("packages", "revision", "scorers", "dataset", "config", "model_args", "task_args")
    header = {"eval": dict.fromkeys(names, odd) | {"model": "org/m"}, "plan": {"steps": odd, "config": odd}}
    assert of_inspect(header)["checkpoint"] == "org/m"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "lmms-eval/Qwen__Qwen2.5-VL-3B-Instruct/20250811_105612_samples_dota.jsonl",
            {
                "adapter": "qwen2_5_vl",
                "max_tokens": "256",
                "harness_version": "685c057",
                "task.test_split": "validation",
            },
        ),
        (
            "inspect/mmlu-summary-choices.eval",
            {"temperature": "0", "solver.multiple_choice.max_tokens": "5", "task.cot": "no"},
        ),
        ("inspect/log_formats.json", {"temperature": "1", "solvers": "system_message, generate", "limit": "1"}),
    ],
)
def test_real_logs_give_their_settings(shared, path, name, expected):
    import_files(path, [shared / "results" / name])
    with Study(path) as study:
        assert expected.items() <= answer_inputs.source_settings(study.db, 1).recorded.items()
