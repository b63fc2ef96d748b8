"""Picks out of lmms-eval's, VLMEvalKit's and Inspect's files the settings that can change a score.

They serve only to tell how two runs differ. Each function takes all that it does not know to be irrelevant, because
every model and task has arguments of its own.
"""

import re
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

from cuelens.core.formats.recorded_settings import flat_settings
from cuelens.core.json_files import as_dict, as_list, dig, read_optional_object

# What says where a run was written or how fast it went, and not how it was made.
_IRRELEVANT = re.compile(
    r"(?:.*\.)?(?:log_.*|.*_dir|.*_folder|output_path|wandb.*|verbos.*|debug|timezone|timeout|.*retr(?:y|ies)|.*nproc"
    r"|num_concurrent|max_(?:connections|samples|tasks|subprocesses|sandboxes)|sandbox_cleanup|score_display"
    r"|bootstrap_iters|batch_sizes|monitor_interval|should_decontaminate|task_alias|show_config)"
)
_LMMS_VERSIONS = ("lmms_eval_version", "git_hash")
_LMMS_RESULTS = ("system_instruction", "chat_template_sha", "fewshot_as_multiturn", "transformers_version")
_LMMS_CHECKPOINTS = ("pretrained", "model_version", "model")
_VLMEVALKIT_FOLDER = re.compile(r"T\d{8}_G([\da-f]{7,40})")


def of_lmms_eval(
    results: Mapping[str, Any],
    config: Mapping[str, Any],
    task_config: Mapping[str, Any],
    arguments: Mapping[str, str],
    generation: Mapping[str, str],
) -> dict[str, str]:
    """`arguments` are the adapter's, and `generation` those of --gen_kwargs, which overrule the task's own."""
    adapter = config.get("model")
    templates = as_dict(task_config.get("lmms_eval_specific_kwargs") or task_config.get("model_specific_prompt_kwargs"))
    # A task has a template for each of several adapters, and a run uses one.
    template = as_dict(templates.get(str(adapter))) or as_dict(templates.get("default"))
    metadata = dig(as_list(task_config.get("metadata")), 0)
    named = {
        "adapter": adapter,
        "checkpoint": next(filter(None, map(arguments.get, _LMMS_CHECKPOINTS)), None),
        "harness_version": " ".join(str(results[name]) for name in _LMMS_VERSIONS if results.get(name)),
        "task_version": dig(metadata, "version"),
        "metrics": [dig(metric, "metric") for metric in as_list(task_config.get("metric_list"))],
        "judge": dig(metadata, "gpt_eval_model_name"),
        **{name: results.get(name) for name in _LMMS_RESULTS},
    }
    described = ("generation_kwargs", "lmms_eval_specific_kwargs", "model_specific_prompt_kwargs", "metadata")
    task = _without(task_config, (*described, "metric_list", "task")) | template
    command = _without(config, ("model", "model_args", "gen_kwargs", "resolved_cli_args", "tasks"))
    generated = flat_settings(as_dict(task_config.get("generation_kwargs"))) | flat_settings(generation)
    # An adapter's own limit or temperature may or may not overrule the task's, so both are kept.
    passed = flat_settings(_without(arguments, _LMMS_CHECKPOINTS))
    passed = {f"adapter.{name}" if name in generated else name: value for name, value in passed.items()}
    return _relevant(flat_settings(task, "task.") | flat_settings(command) | flat_settings(named) | generated | passed)


def of_inspect(header: Mapping[str, Any]) -> dict[str, str]:
    """`header` is a log without its samples."""
    evaluation, plan = as_dict(header.get("eval")), as_dict(header.get("plan"))
    steps, scorers = as_list(plan.get("steps")), as_list(evaluation.get("scorers"))
    packages, revision = as_dict(evaluation.get("packages")), as_dict(evaluation.get("revision"))
    named = {
        "checkpoint": evaluation.get("model"),
        "server": evaluation.get("model_base_url"),
        "harness_version": packages.get("inspect_ai"),
        "task_version": evaluation.get("task_version"),
        "task_commit": f"{revision.get('commit')}{', with changes' if revision.get('dirty') else ''}"
        if revision
        else "",
        "task": as_dict(evaluation.get("task_args")),
        "dataset": _without(as_dict(evaluation.get("dataset")), ("sample_ids", "location")),
        "packages": _without(packages, ("inspect_ai",)),
        "solvers": [dig(step, "solver") for step in steps],
        "solver": {str(dig(step, "solver")).rpartition("/")[2]: dig(step, "params") for step in steps},
        "scorer": {str(dig(scorer, "name")).rpartition("/")[2]: dig(scorer, "options") for scorer in scorers},
        "role": as_dict(evaluation.get("model_roles")),
    }
    parts = (evaluation.get(name) for name in ("config", "model_args", "model_generate_config"))
    flat = [flat_settings(as_dict(part)) for part in (*parts, plan.get("config"), named)]
    return _relevant({name: value for part in flat for name, value in part.items()})


def of_vlmevalkit(path: Path) -> dict[str, str]:
    """Older versions name the folder after their commit. Newer ones keep that and the command in a file beside."""
    status, folder = read_optional_object(path.with_name("status.json")), _VLMEVALKIT_FOLDER.fullmatch(path.parent.name)
    if any(dig(dataset, "source_run") for dataset in as_dict(status.get("datasets")).values()):
        return {}  # it took its replies from an earlier run, whose settings these are not
    flags: dict[str, list[str]] = {}
    values: list[str] = []
    for word in map(str, as_list(status.get("argv"))):
        if word.startswith("--"):
            name, _, value = word[2:].partition("=")
            values = flags[name] = [value] if value else []
        else:
            values.append(word)
    command = {name: " ".join(words) or True for name, words in _without(flags, ("data", "model", "reuse")).items()}
    return _relevant(flat_settings(command | {"harness_version": status.get("commit") or (folder and folder[1])}))


def _without(values: Mapping[str, Any], names: Container[str]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in names}


def _relevant(settings: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in settings.items() if not _IRRELEVANT.fullmatch(name)}
