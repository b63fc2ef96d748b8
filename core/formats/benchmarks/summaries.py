"""Recognises the files of overall scores that harnesses write beside their results, which hold no answers."""

import re

from cuelens.core.formats.contents import Contents
from cuelens.core.formats.protocol import InputFile, Priority, Reader
from cuelens.core.formats.tables.loading import TABLE_ENDINGS

_VLMEVALKIT_ENDINGS = ("_acc.csv", "_score.csv", "_score_fine.csv", "_rating.json")
_HUB_FILES = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")  # they describe a dataset


class SummaryReader(Reader):
    """Gives a summary empty contents, so that the report names it and nobody is asked to map its columns."""

    name = "a summary, with no answers in it"
    title = ""
    endings = TABLE_ENDINGS
    priority = Priority.LAST

    def recognises(self, file: InputFile) -> bool:
        top = file.table.top_object
        of_lmms_eval = isinstance(top.get("results"), dict) and ("configs" in top or "n-samples" in top)
        of_vlmevalkit = file.path.name.lower().endswith(_VLMEVALKIT_ENDINGS)
        of_mmla = file.header.has("acc", "f1", "wf1")
        of_humanvbench = re.fullmatch(r"avg_.*result\.json", file.path.name) is not None
        of_hub = file.path.name in _HUB_FILES and bool(top)
        return of_lmms_eval or of_vlmevalkit or of_mmla or of_humanvbench or of_hub

    def read(self, file: InputFile) -> list[Contents]:
        return [Contents(file.path, self.name)]
