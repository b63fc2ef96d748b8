"""What a model would fetch from the hub, and fetching it."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.errors import Cancelled, first_line
from cuelens.core.inference.model import Model

from .errors import ModelUnavailable

DownloadProgress = Callable[[int, int], None]  # bytes so far, and in all

HOW_TO_INSTALL = (
    "This bundle is the viewer alone. Use a server, or install CueLens with pip and its models extra."
    if getattr(sys, "frozen", False)
    else 'Local models need the models extra. Run make models, or pip install ".[models]", in the CueLens folder.'
)
_WEIGHTS = ("*.safetensors", "*.bin")
_SMALL = ("*.json", "*.txt", "*.model", "*.jinja", "*.tiktoken", "*.spm")
_SAFETENSORS, _PICKLED = "model.safetensors", "pytorch_model.bin"
_OF_ADAPTERS = ("adapter_model.safetensors", "adapter_model.bin")
# The models that CueLens chooses by itself, at the revisions that it is tested with.
_PINNED = {
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "openai/whisper-large-v3-turbo": "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
}


class HubFile(NamedTuple):
    repository: str
    name: str
    size: int
    revision: str | None = None  # None is the newest


def format_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"


def models_installed() -> bool:
    return all(find_spec(name) for name in ("torch", "torchvision", "transformers"))


def missing(model: Model) -> list[HubFile]:
    """Asks the hub for the sizes, and fetches nothing."""
    model = model.resolved
    names = [name for name in (model.name, model.adapter) if name and not model.server and not _has_weights(name)]
    return [file for name in names for file in _files(name, model.remote_code)]


def fetch(files: list[HubFile], progress: Callable[[int, int], None]) -> list[Path]:
    """`progress` gets the bytes so far, and in all. What is fetched stays in the hub's cache."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import tqdm

    total, before = sum(file.size for file in files), 0

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})
            self.so_far = options.get("initial") or 0

        def update(self, n: float = 1) -> None:
            self.so_far += n
            progress(min(total, before + int(self.so_far)), total)

    paths = []
    for file in files:
        progress(before, total)
        try:
            paths.append(Path(hf_hub_download(file.repository, file.name, revision=file.revision, tqdm_class=Bar)))
        except Cancelled:
            raise
        except Exception as error:
            raise load_failure(file.repository, error) from error
        before += file.size
    progress(total, total)
    return paths


def revision_of(name: str) -> str | None:
    """Returns the commit to load a hub model from: the pinned one, or else the one in the cache.

    So a model that is here does not change, or start a download, when its authors publish another revision.
    """
    folder = _cached_folder(name)
    return _PINNED.get(name) or (folder.name if folder else None)


def has_only_pickled_weights(name: str) -> bool:
    """Whether the cache has a model's .bin weights whole but not its safetensors, which transformers would prefer."""
    folder = _cached_folder(name)
    return folder is not None and _is_whole(folder, _PICKLED) and not _is_whole(folder, _SAFETENSORS)


def _is_local(name: str) -> bool:
    return name.startswith(("/", ".", "~")) or Path(name).is_dir()


def _cached_folder(name: str) -> Path | None:
    if _is_local(name):
        return None
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # it is no hub id
        for config in ("config.json", "adapter_config.json"):
            if isinstance(path := try_to_load_from_cache(name, config, revision=_PINNED.get(name)), str):
                return Path(path).parent
    return None


def _has_weights(name: str) -> bool:
    if _is_local(name):
        return True  # loading it says what is wrong with it
    folder = _cached_folder(name)
    return folder is not None and any(_is_whole(folder, file) for file in (_SAFETENSORS, _PICKLED, *_OF_ADAPTERS))


def _is_whole(folder: Path, weights: str) -> bool:
    """Whether the file is there, or every shard that its index lists. A model may have an index for each format."""
    if (folder / weights).exists():
        return True
    try:
        shards = json.loads((folder / f"{weights}.index.json").read_bytes())["weight_map"].values()
    except (OSError, ValueError, KeyError):
        return False
    return all((folder / shard).exists() for shard in set(shards))


def _files(name: str, with_code: bool) -> list[HubFile]:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    revision, patterns = _PINNED.get(name), [*_WEIGHTS, *_SMALL, *(["*.py"] if with_code else [])]
    try:
        listed = snapshot_download(name, revision=revision, dry_run=True, allow_patterns=patterns)
    except Exception as error:
        raise load_failure(name, error) from error
    files = [file for file in listed if "/" not in file.filename and not file.filename.startswith("consolidated")]
    safe = any(fnmatch(file.filename, _WEIGHTS[0]) for file in files)
    files = [file for file in files if file.will_download and not (safe and fnmatch(file.filename, _WEIGHTS[1]))]
    files.sort(key=lambda file: file.file_size)
    return [HubFile(name, file.filename, file.file_size, revision) for file in files]


# JOINED: Saying why a model could not be had, and what to do about it.

_LOG_IN = "log in with `hf auth login` or set HF_TOKEN"


def load_failure(name: str, error: BaseException) -> ModelUnavailable:
    from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

    causes = list(_causes(error))
    if any(isinstance(cause, GatedRepoError) for cause in causes):
        return ModelUnavailable(f"{name} is gated. Accept its terms at https://huggingface.co/{name}, then {_LOG_IN}.")
    if any(isinstance(cause, RepositoryNotFoundError) for cause in causes):
        way = f"Check the hub id or folder. If it is a private model, {_LOG_IN}"
        return ModelUnavailable(f"{name} could not be loaded: there is no such model. {way}.")
    if "trust_remote_code" in str(error):
        way = "If you trust its authors, allow remote code (--remote-code)"
        return ModelUnavailable(f"{name} needs its own code to run. {way}.")
    way = "Check the hub id or folder, and the connection"
    return ModelUnavailable(f"{name} could not be loaded. {way}. ({first_line(error)})")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """The hub's client and transformers each wrap the error that tells."""
    while error:
        yield error
        error = error.__cause__
