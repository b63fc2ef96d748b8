"""What a model would fetch from the hub, and fetching it."""

import json
import sys
from collections.abc import Callable
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import Cancelled, first_line
from .message import Unavailable
from .setup import Model

HOW_TO_INSTALL = (
    "This bundle is the viewer alone. Use a server, or install CueLens with pip and its models extra."
    if getattr(sys, "frozen", False)
    else 'Local models need the models extra. Run make models, or pip install ".[models]", in the CueLens folder.'
)
_WEIGHTS = ("*.safetensors", "*.bin")
_SMALL = ("*.json", "*.txt", "*.model", "*.jinja", "*.tiktoken", "*.spm")


class Download(NamedTuple):
    repository: str
    name: str
    size: int


def size_words(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"


def models_installed() -> bool:
    return all(find_spec(name) for name in ("torch", "torchvision", "transformers"))


def missing(model: Model) -> list[Download]:
    """Asks the hub for the sizes, and fetches nothing."""
    own = model.resolved
    names = [name for name in (own.name, own.adapter) if name and not own.server and not _has_weights(name)]
    return [file for name in names for file in _files(name, own.remote_code)]


def fetch(files: list[Download], progress: Callable[[int, int], None]) -> list[Path]:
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
            paths.append(Path(hf_hub_download(file.repository, file.name, tqdm_class=Bar)))
        except Cancelled:
            raise
        except Exception as error:
            raise Unavailable(f"{file.repository}: {file.name} could not be fetched. ({first_line(error)})") from error
        before += file.size
    progress(total, total)
    return paths


def _has_weights(name: str) -> bool:
    if name.startswith(("/", ".", "~")) or Path(name).is_dir():
        return True  # loading it says what is wrong with it
    from huggingface_hub import try_to_load_from_cache

    try:
        found = [try_to_load_from_cache(name, config) for config in ("config.json", "adapter_config.json")]
    except ValueError:
        return False
    for folder in (Path(path).parent for path in found if isinstance(path, str)):
        for index in folder.glob("*.index.json"):
            return all((folder / part).exists() for part in json.loads(index.read_text())["weight_map"].values())
        if any(file for pattern in _WEIGHTS for file in folder.glob(pattern) if "-of-" not in file.name):
            return True
    return False


def _files(name: str, with_code: bool) -> list[Download]:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    try:
        listed = snapshot_download(name, dry_run=True, allow_patterns=[*_WEIGHTS, *_SMALL, *["*.py"] * with_code])
    except Exception as error:
        cause = "Check the hub id or folder, and the connection"
        raise Unavailable(f"{name} could not be loaded. {cause}. ({first_line(error)})") from error
    own = [file for file in listed if "/" not in file.filename and not file.filename.startswith("consolidated")]
    safe = any(fnmatch(file.filename, _WEIGHTS[0]) for file in own)
    own = [file for file in own if file.will_download and not (safe and fnmatch(file.filename, _WEIGHTS[1]))]
    return [Download(name, file.filename, file.file_size) for file in sorted(own, key=lambda file: file.file_size)]
