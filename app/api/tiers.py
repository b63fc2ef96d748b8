"""The methods of a study that read and change the spans on reviewers' own tiers."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from cuelens.core.study import Study

from .arguments import name_of

if TYPE_CHECKING:
    from cuelens.core.clips.naming import ClipName


class TierMethods(Study):
    """What reviewers do on the timeline's tiers. Each change is one step, and carries your name."""

    def spans(self, clip: "ClipName | None" = None) -> list[dict[str, Any]]:
        """Returns the spans on reviewers' tiers, of one clip or of all.

        Each has `clip`, `tier`, `start` and `end` in seconds of the clip, `label`, `author` and `id`. `clip` is a
        clip's name, its video, or one of its questions' ids or dicts.
        """
        from cuelens.core.review import span_lists

        return span_lists.span_entries(self, clip)

    def add_spans(self, clip: "ClipName | None", table: Any, *, tier: str = "") -> int:
        """Draws spans on reviewers' tiers, where they can be moved and labelled. Returns how many were new.

        `table` has `start`, `end`, `label` and `tier`, or `tier` names the tier of them all. A tier that the study
        lacks is added. With a `clip` of None, the table's column `clip` says whose each row is.

        Raises CueLensError, and changes nothing, if the table cannot be used.
        """
        from cuelens.core.review import span_lists

        return span_lists.add_spans(self, clip, table, name_of(tier))

    def delete_spans(self, spans: Iterable[Mapping[str, Any] | str] | Mapping[str, Any] | str) -> int:
        """Deletes one or several of the spans that `spans` returned, given as those dicts or by id."""
        from cuelens.core.review import span_lists

        given = [spans] if isinstance(spans, str | Mapping) else spans
        ids = (span.get("id") if isinstance(span, Mapping) else span for span in given)
        return span_lists.delete_spans(self, map(str, ids))

    def tiers(self) -> list[str]:
        """Returns the names of the reviewers' tiers, which every clip has."""
        from cuelens.core.study import tiers

        with self.reading():
            return list(dict.fromkeys(tiers.names(self.db).values()))

    def rename_tier(self, tier: str, name: str) -> None:
        """Renames a tier in every clip."""
        from cuelens.core.review import spans, steps

        with self.transaction(keeps_questions=True):
            steps.commit(self, steps.step_of(spans.rename_tier(self.db, name_of(tier), name_of(name))))

    def delete_tier(self, tier: str) -> None:
        """Deletes a tier, with its spans in every clip."""
        from cuelens.core.review import spans, steps

        with self.transaction(keeps_questions=True):
            steps.commit(self, steps.step_of(spans.delete_tier(self.db, name_of(tier))))
