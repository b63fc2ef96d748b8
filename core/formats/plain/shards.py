"""Names the dataset and the run of a file that is one shard of a dataset on the Hugging Face hub."""

import re
from pathlib import Path

from cuelens.core.formats.contents import Contents, StatedRun
from cuelens.core.formats.tables.keys import SPLITS

_SHARD = re.compile(r"(?P<split>.+)-[0-9]{5}-of-(?P<count>[0-9]{5})(?:-[0-9a-f]+)?|[0-9]{4}")
_UNTELLING_FOLDER = re.compile(r"data|default|snapshots|[0-9a-f]{40}")


def name_shard(contents: Contents) -> None:
    """Has the shards of one split, such as data/test-00000-of-00002.parquet, make one dataset and one run."""
    path = contents.path
    shard = _SHARD.fullmatch(path.stem)
    if shard is None or contents.dataset or not (shard["split"] or path.parent.name in SPLITS):
        return
    is_named_for_split = shard["split"] not in (None, "data")
    folder = path.parent if is_named_for_split or path.parent.name not in SPLITS else path.parent.parent
    split = shard["split"] if is_named_for_split else path.parent.name if folder != path.parent else ""
    contents.dataset = "-".join(filter(None, (_telling_name(folder), split)))
    contents.is_one_of_several = shard["count"] != "00001"
    contents.run = StatedRun(contents.dataset, f"shards of {contents.dataset}")


def _telling_name(folder: Path) -> str:
    """Returns the nearest folder's name that says which dataset it is. The hub's cache has datasets--owner--name."""
    names = (name for name in reversed(folder.parts[1:]) if not _UNTELLING_FOLDER.fullmatch(name))
    return next(names, "").rpartition("--")[2]
