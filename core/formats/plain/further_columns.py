"""Finds the columns that hold a plain table's fields under other names than its own, such as `pred` and `gt`.

A column is taken only if its cells and the table's other columns bear its name out. Where two readings remain, the
result has a doubt for the user to settle.
"""

import re
from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple

from cuelens.core.errors import ImportChoice
from cuelens.core.formats.benchmarks import prompts
from cuelens.core.formats.tables import cells, keys
from cuelens.core.formats.tables.settings import map_choice
from cuelens.core.formats.tables.table import Row, cell_text
from cuelens.core.text import fold_text, normalise_name

from . import names
from .column_sample import LEADING_LETTER
from .names import role_of
from .numbers import WHOLE_NUMBER
from .verdict_columns import BINARY, RELATED_SHARE, SAME_SHARE, VerdictFinder

_MAX_CHOICES = 6
_FEWEST_SHARED_IDS = 4  # fewer are slips, which stop the import
_SHORTEST_KEY = 4  # characters
_PICTURE_FILE = re.compile(r"\.(?:jpe?g|png|webp|bmp)\b", re.I)
_PICKED = re.compile(r"(?:(?:selected|chosen|final)_)?(?:option|choice)|(?:selected|chosen|final)_answer")


class ColumnDoubt(NamedTuple):
    """A question about a table's columns that only the user can answer."""

    question: str
    choices: list[ImportChoice]


class FurtherColumns(VerdictFinder):
    """Completes `fields`, which has the columns of each field, from the `unused` ones.

    Fields in `closed` are as the user mapped them. Without `rows`, it goes by the names alone.
    """

    def __init__(
        self,
        fields: dict[str, list[str]],
        unused: Sequence[str],
        closed: Container[str],
        rows: Sequence[tuple[int, Row]],
    ) -> None:
        super().__init__(fields, unused, closed, rows)
        self.doubt: ColumnDoubt | None = None
        self.notes: list[str] = []
        self.open_answers: tuple[str, str] | None = None  # columns of a person's own words, and of their references
        self._result_name = ""  # the file's name, if it is that of a result file

    def find(self, path: Path | None) -> None:
        """The name in the file's `path` decides what some columns hold, such as a lone `answer`."""
        if path and names.is_named_for_results(path):
            self._result_name = normalise_name(path.stem)
        is_result_file = bool(self._result_name)
        self._free_misnamed_columns()
        self._take("video", self._videos())
        self._take("choices", [] if self._has("A") else self._option_lists())
        self._take("question", self._questions())
        self._free_shared_id()
        self._take("id", [name for name in self._named("id") if self._may_be_id(name)])
        self._weigh_key_column()
        self._find_references()
        self._take_correct_as_reference()
        self._weigh_output_column()
        self._find_replies(is_result_file)
        self._weigh_span_column(is_result_file)
        self._prefer_reference_that_names_options()
        self._weigh_answer_column(is_result_file)
        self._weigh_second_answer(is_result_file)
        if is_result_file and not self._has("question", "choices", "A", "response", "rater_response"):
            self._take_answer_as_reply()
        if self._has("response"):
            self._find_answer_details()

    # Questions.

    def _free_misnamed_columns(self) -> None:
        """Frees an `a` that follows a `q`, `frames` of files or a count, a blank `response`, and lone `labels`."""
        is_lone = self._has("A") and not self._has("B") and "A" not in self._closed
        if is_lone and (self._named("question") or self._fields["A"] == ["a"]):
            self._free("A")
        if self._has("frames") and "frames" not in self._closed:
            texts = self._texts(self._fields["frames"][0])
            is_count = len(texts) > 1 and len(set(texts)) == 1 and texts[0].isdecimal() and texts[0] != "0"
            if is_count or (texts and all(map(_PICTURE_FILE.search, texts))):
                self._free("frames")
        is_blank = self._has("response") and self._rows and not self._texts(self._fields["response"][0])
        if is_blank and "response" not in self._closed and any(map(self._is_filled, self._named("response"))):
            self._free("response")
        if self._has("labels") and "labels" not in self._closed and self._rows and not self._has("answer"):
            lists = [cells.split_items(cells.parse_nested(self._cell(row, "labels"))) for row in self._rows]
            if max(map(len, lists)) < 2:
                self._free("labels")

    def _videos(self) -> list[str]:
        """A column of file names comes first. Video-MME numbers its videos in video_id, and names them in videoID."""
        texts = {name: self._texts(name) for name in self._named("video") if self._is_filled(name)}
        texts = {
            name: values
            for name, values in texts.items()
            if re.search("vid|clip|youtube|frame", name.lower()) or (values and keys.are_media_files(values))
        }
        if not texts and self._rows:
            return [name for name in self._unused if not role_of(name).field and self._names_videos(name)]
        most = max((len(set(values)) for values in texts.values()), default=0)

        def names_clips(name: str) -> bool:
            """A clip that is cut from a video has its own times, unless it is only numbered within that video."""
            return "clip" in name.lower() and len(set(texts[name])) == most and not "".join(texts[name]).isdecimal()

        return sorted(
            texts,
            key=lambda name: (
                not keys.are_media_files(texts[name]),
                role_of(name).rank,
                not names_clips(name),
                -sum(map(len, texts[name])),
            ),
        )

    def _names_videos(self, column: str) -> bool:
        return all(type(cell := row.get(column)) is str and keys.is_video_file(cell) for row in self._rows)

    def _questions(self) -> list[str]:
        """A prompt is the question only if the table has references, and no ids or varied prompts."""
        has_references = self._has("answer", "answer_index") or self._named("answer")
        has_key = self._has("id", "video") or self._named("id")
        if has_references and self._has("prompt") and "prompt" not in self._closed:
            self._unused += self._fields["prompt"]  # it may be both

        def asks(name: str) -> bool:
            texts = self._texts(name)
            if texts and not any(" " in text or not text.isascii() for text in texts):
                return False
            if role_of(name).rank < names.LOOSE_QUESTION:
                return self._is_filled(name)
            is_varied = 2 * len(set(texts)) > len(texts) or any(prompts.split(text)[1] for text in texts[:3])
            return bool(has_references) and self._is_filled(name) and (is_varied or not has_key)

        found = list(filter(asks, self._named("question")))
        if not found and has_references and self._fields.get("id") == ["question_id"] and "text" in self._unused:
            return ["text"]  # as in LLaVA's question files
        if not found and any(role_of(name).rank == names.SPAN_REFERENCE for name in self._named("answer")):
            return [name for name in self._unused if name.lower() == "caption"]  # as in TimeChat's annotations
        return sorted(found, key=lambda name: (role_of(name).rank, -len(set(self._texts(name)))))

    def _free_shared_id(self) -> None:
        """Frees an `id` that many different questions share, as where a script wrote each one's video there."""
        if "id" in self._closed or not (self._has("id") and self._has("question")):
            return
        fields = ("id", "video", "task", "dataset", "model", "rater")
        scoped = [tuple(cell_text(self._cell(row, field)) for field in fields) for row in self._rows]
        texts = (fold_text(cell_text(self._cell(row, "question"))) for row in self._rows)
        extra = len({pair for pair in zip(scoped, texts, strict=True) if pair[1]}) - len(set(scoped))
        if extra >= max(_FEWEST_SHARED_IDS, len(set(scoped)) / 4):
            (column,) = self._fields["id"]
            self._free("id")
            self._take("video", [column] if keys.are_media_files(self._texts(column)) else [])
            self.notes.append(f"many questions share one {column}, so they were given ids of their own.")

    def _may_be_id(self, column: str) -> bool:
        """An id names one question of each video. A column such as sample_id may also name the video itself."""
        seen: dict[str, str] = {}
        for row in self._rows:
            key = repr([row.get(column), *(self._cell(row, field) for field in ("video", "task", "dataset"))])
            text = cell_text(self._cell(row, "question"))
            if row.get(column) in (None, "") or seen.setdefault(key, text) != text:
                return False
        return True

    def _weigh_key_column(self) -> None:
        """A column `key` is the id where each row has its own, and beside ids it may name the video."""
        texts = self._texts("key") if "key" in self._unused else []
        if not texts or min(map(len, texts)) < _SHORTEST_KEY or any(" " in text for text in texts):
            return  # it may be the key to the answers
        if not self._has("id") and len(set(texts)) == len(self._rows):
            self._take("id", ["key"])
        elif self._has("id") and self._has("question") and keys.are_ids(set(texts)):
            self._take("video", ["key"])

    def _find_references(self) -> None:
        if self._has("answer", "answer_index") or "answer" in self._closed:
            return
        positions = [name for name in self._named("answer_index") if self._has_positions(name)]
        if self._has("choices", "A") and self._take("answer_index", positions):
            return
        is_asked = self._has("question", "choices", "A", "response", "video") or self._named("response")
        is_grounding = self._has("question") and re.search(
            "quer|sentence|caption|desc", self._fields["question"][0].lower()
        )

        def holds_references(name: str) -> bool:
            rank = role_of(name).rank
            if rank == names.SPAN_REFERENCE:
                return bool(is_grounding) and all(text.startswith("[") for text in self._texts(name))
            return (rank < names.LOOSE_REFERENCE or bool(is_asked)) and (not self._rows or bool(self._texts(name)))

        found = list(filter(holds_references, self._named("answer")))
        if len(found) > 1:  # beside a `target` that names options, a `label` that names none is something else
            found.sort(
                key=lambda name: (role_of(name).rank, not any(self._keys_named(row, name) for row in self._rows))
            )
        found += filter(self._has_letters, self._named("answer_index"))
        if not self._take("answer", found) and self._named("response"):
            self._take("answer", positions)  # its options are in another file

    def _take_correct_as_reference(self) -> None:
        """Where a table has no references, a column `correct` that names options, and is no verdict, holds them."""
        if self._has("answer", "answer_index") or "correct" in self._closed or not self._has("correct"):
            return
        (column,) = self._fields["correct"]
        words = {text.casefold().removesuffix(".0") for text in self._texts(column)}
        rows = list(filter(self._options, self._rows)) if words - BINARY - {"c", "yes", "no"} else []
        if rows and all(self._keys_named(row, column) for row in rows):
            self._free("correct")
            self._take("answer", [column])

    def _prefer_reference_that_names_options(self) -> None:
        """An `answer` that names no option is an explanation, if another column such as `ans` always names one."""
        if not (self._rows and self._has("answer") and self._has("choices", "A")) or "answer" in self._closed:
            return
        if any(self._keys_named(row, self._fields["answer"][0]) for row in self._rows) or self._has("answer_index"):
            return
        naming = [name for name in self._named("answer") if all(self._keys_named(row, name) for row in self._rows)]
        if naming and all(" " in text for text in self._texts(self._fields["answer"][0])):
            self._free("answer")
            self._take("answer", [name for name in naming if role_of(name).rank != names.SPAN_REFERENCE] or naming)

    # Answers.

    def _find_replies(self, is_result_file: bool) -> None:
        if self._has("response", "rater_response") or "response" in self._closed or self.doubt:
            return
        has_references = self._has("answer", "answer_index")
        found = [name for name in self._named("response") if self._is_filled(name) and not self._is_judgement(name)]
        if self._has("question") and not has_references:  # in data for training, these hold the references
            found = [name for name in found if not re.fullmatch("outputs?|completion|human_answer", name.lower())]
        found = found or self._loosely_named_replies(is_result_file) or self._option_scores()
        if len(found) > 1 and len({name.rpartition(".")[0] for name in found}) == 1 and self._are_by_model(found[0]):
            self._fields["response"] = found
            return
        rivals = [name for name in found if role_of(name).rank == role_of(found[0]).rank]
        if len(rivals) > 1 and role_of(found[0]).rank == names.PERSONS_REPLY:
            rivals = self._persons_picks(rivals)
        if len(rivals) > 1 and (role_of(found[0]).rank >= names.PERSONS_REPLY or not role_of(found[0]).field):
            if self._has("id", "question", "video"):
                self.doubt = _replies_in_doubt(rivals)
        elif self._take("response", rivals) and role_of(rivals[0]).rank == names.PERSONS_REPLY:
            self._take("rater", self._named("rater"))
            if not self._has("rater"):
                self._fields["rater_response"] = self._fields.pop("response")

    def _weigh_output_column(self) -> None:
        """Beside a prediction, an `output` or a `response` is the raw reply, or in data for training the reference.

        It may be that if it follows an `instruction`, or is a letter from which the prediction was plainly not read.
        """
        if self._has("answer", "answer_index") or "answer" in self._closed or "response" in self._closed:
            return
        columns = [*self._fields.get("response", ()), *self._named("response")]
        raw = next((name for name in columns if name.lower() in ("output", "response")), "")
        said = next((name for name in columns if name.lower().startswith("pred")), "")
        if not (raw and said and self._rows):
            return
        letters = [row for row in self._rows if LEADING_LETTER.fullmatch(cell_text(row.get(said)))]
        differing = len(letters) - self._agreeing(letters, raw, said) if letters and self._has_letters(raw) else 0
        if differing > RELATED_SHARE * len(self._rows) or (raw == "output" and "instruction" in self._unused):
            choices = [
                map_choice("answer", raw, f"It has the references, and {said} is a run.", "References"),
                map_choice("response", raw, f"It is a run, and {said} is a field.", "Replies"),
            ]
            self.doubt = ColumnDoubt(f"{raw} may hold references or a model's replies.", choices)

    def _weigh_span_column(self, is_result_file: bool) -> None:
        """A lone column such as `timestamp` holds references in annotations, and replies in TimeChat's results."""
        column = self._fields.get("answer", [""])[0]
        if role_of(column) != ("answer", names.SPAN_REFERENCE) or self._has("response", "rater_response"):
            return
        if "answer" in self._closed or "response" in self._closed:
            return
        if is_result_file:
            self._free("answer")
            self._take("response", [column])
            self.notes.append(f"{column} was read as a model's replies, going by the file's name.")
        elif column == "timestamp" and any(text.startswith("[[") for text in self._texts(column)):
            choices = [
                map_choice("response", column, "It is a run, and the references are in another file.", "Replies"),
                map_choice("answer", column, "It has the references.", "References"),
            ]
            self.doubt = ColumnDoubt(f"{column} may hold references or a model's replies.", choices)

    def _weigh_second_answer(self, is_result_file: bool) -> None:
        """In a result file, an `a` or `ans` holds the replies, if references or predicted spans are elsewhere."""
        if "response" in self._closed or "answer" in self._closed or self.doubt or not self._has("answer"):
            return
        reference, replies = self._fields["answer"][0], self._fields.get("response", [])
        if not (replies or self._has("rater_response")) and role_of(reference).rank == names.EXPLICIT_REFERENCE:
            found = [name for name in self._unused if name.lower() == "a" and self._has("question")]
            if is_result_file and self._take("response", found):
                self.notes.append(f"{found[0]} was read as a model's replies, going by the file's name.")
            elif (
                found and self._rows and self._agreeing(self._rows, found[0], reference) < SAME_SHARE * len(self._rows)
            ):
                choices = [
                    map_choice("response", found[0], f"It is a run, and {reference} has the references.", "Replies"),
                    map_choice("response", "", "It is a field.", "None"),
                ]
                self.doubt = ColumnDoubt(f"{found[0]} may hold a model's replies.", choices)
        elif is_result_file and len(replies) == 1 and not self._has("question") and self._rows:
            are_spans = all(text.startswith("[[") for text in self._texts(replies[0]))
            if are_spans and all(map(LEADING_LETTER.fullmatch, self._texts(reference))):
                self.doubt = _replies_in_doubt([reference, replies[0]])

    def _are_by_model(self, column: str) -> bool:
        """Returns whether a column is in an object such as responses, which has one for each model."""
        return "." in column and column.rpartition(".")[0].endswith("s") and role_of(column).rank == names.NAMED_REPLY

    def _take_answer_as_reply(self) -> None:
        column = self._fields.get("answer", [""])[0]
        if normalise_name(column) == "answer" and not any(field in self._closed for field in ("answer", "response")):
            self._free("answer")
            self._take("response", [column])
            self.notes.append(f"{column} was read as a model's replies, going by the file's name.")

    def _is_judgement(self, column: str) -> bool:
        words = {text.casefold().rstrip(".") for text in self._texts(column)}
        return bool(words) and words <= {"correct", "incorrect"}

    def _loosely_named_replies(self, is_result_file: bool) -> list[str]:
        """Finds `text` as LLaVA's scripts write it, a `result` that is no verdict, and columns named after models."""
        by_name = {normalise_name(name): name for name in self._unused}
        if "text" in by_name and {"answer_id", "model_id"} <= by_name.keys():
            return [by_name["text"]]
        has_only_ids = self._has("id") and not self._has("question", "choices", "A", "answer", "answer_index")
        if is_result_file and has_only_ids and (picks := [name for name in by_name if _PICKED.fullmatch(name)]):
            return [by_name[name] for name in picks]
        if (
            self._has("answer", "answer_index")
            and self._rows
            and (picks := self._picks_beside_references(is_result_file))
        ):
            return picks
        may_be_reply = self._has("answer", "answer_index") or (is_result_file and has_only_ids)
        if "result" in by_name and may_be_reply and self._rows:
            words = {text.casefold() for text in self._texts(by_name["result"])}
            return [by_name["result"]] if not words <= BINARY | {"pass", "fail", "success", "error"} else []
        named = [name for name in self._unused if self._may_name_a_model(name) and self._has("question")]
        return list(filter(self._names_options, named))

    def _picks_beside_references(self, is_result_file: bool) -> list[str]:
        """Finds a column such as `chosen_option` that names options, and is no copy of the references."""
        reference = (self._fields.get("answer") or self._fields["answer_index"])[0]
        return [
            name
            for name in self._unused
            if _PICKED.fullmatch(normalise_name(name)) and self._names_options(name)
            if is_result_file or self._agreeing(self._rows, name, reference) < SAME_SHARE * len(self._rows)
        ]

    def _may_name_a_model(self, column: str) -> bool:
        """A model that is not well known shows in the name of its result file, as in output_OurNet.json."""
        is_in_name = f"_{normalise_name(column)}_" in f"_{self._result_name}_" and not role_of(column).field
        return keys.is_model(column) or (is_in_name and not any(map(WHOLE_NUMBER.fullmatch, self._texts(column))))

    def _option_scores(self) -> list[str]:
        """Finds a column of probabilities or logits. Beside a question, `scores` may be anyone's."""
        named = [name for name in self._named("option_scores") if name.lower() != "scores" or not self._has("question")]
        return [name for name in named if self._is_filled(name) and self._lists(name)][:1]

    def _persons_picks(self, columns: list[str]) -> list[str]:
        """Returns the one column with the option that a person picked, if they also answered in their own words."""
        picks = [name for name in columns if all(self._keys_named(row, name) for row in self._rows if row.get(name))]
        if len(picks) != 1:
            return columns
        references = [name for name in self._named("answer") if self._lists_texts(name)]
        if len(columns) == 2 and references:
            self.open_answers = next(name for name in columns if name not in picks), references[0]
        return picks

    def _weigh_answer_column(self, is_result_file: bool) -> None:
        """Beside a column such as `gt`, one called `answer` is a copy of the reference, or else what a model said."""
        column = self._fields.get("answer", [""])[0]
        if not self._rows or "answer" in self._closed or normalise_name(column) != "answer":
            if self._has("answer") and not self._has("response") and "assistant_turn" in self._unused:
                self._take("response", ["assistant_turn"])
            return
        explicit = [name for name in self._named("answer") if role_of(name).rank == names.EXPLICIT_REFERENCE]
        may_be_results = is_result_file or not self._has("question", "choices", "A")
        if may_be_results and not self._has("response", "rater_response"):
            explicit += [name for name in self._named("answer") if normalise_name(name) in ("label", "target")]
        if is_result_file and not (explicit or self._has("response", "rater_response") or "response" in self._closed):
            self._weigh_answer_beside_positions(column)
        rows = [row for row in self._rows if explicit and row.get(explicit[0]) not in (None, "")]
        agreeing = self._agreeing(rows, column, explicit[0]) if rows else 0
        if 2 * len(rows) < len(self._rows) or agreeing >= SAME_SHARE * len(rows) or self.doubt:
            return
        has_replies = self._has("response", "rater_response") or "response" in self._closed
        if not has_replies and agreeing < RELATED_SHARE * len(rows):
            choices = [
                map_choice("response", column, f"It is a run, and {explicit[0]} has the references.", "Replies"),
                map_choice("answer", column, f"It has the references, and {explicit[0]} is a field.", "References"),
            ]
            self.doubt = ColumnDoubt(f"{column} may hold references or a model's replies.", choices)
            return
        self._free("answer")
        self._take("answer", explicit)
        if not has_replies:
            self._take("response", [column])
            self.notes.append(f"{column} was read as a model's replies, since it often differs from {explicit[0]}.")

    def _weigh_answer_beside_positions(self, column: str) -> None:
        """In a result file, an `answer` that often is not the option at the right position is what a model said."""
        positions = self._fields.get("answer_index") or list(filter(self._has_positions, self._named("answer_index")))
        if not (positions and self._has("choices", "A") and self._names_options(positions[0])):
            return
        places = [
            (cell_text(row.get(positions[0])), [key for key, _ in self._options(row)], self._keys_named(row, column))
            for row in self._rows
        ]
        agreeing = max(
            sum(
                any(str(first + letters.index(key)) == text for key in said if key in letters)
                for text, letters, said in places
            )
            for first in (0, 1)
        )
        if RELATED_SHARE <= agreeing / len(places) < SAME_SHARE and self._names_options(column):
            self._take("answer_index", positions)
            self._take_answer_as_reply()

    def _find_answer_details(self) -> None:
        if not self._has("answer", "answer_index", "choices", "A") and self._take("answer", self._accepted_answers()):
            self.notes.append(f"{self._fields['answer'][0]} was read as the references, since many replies are in it.")
        self._take("model", [name for name in self._named("model") if name.lower() != "model_id"])
        self._find_verdicts()

    def _lists_texts(self, column: str) -> bool:
        values = [row.get(column) for row in self._rows]
        return bool(values) and all(type(cell) is list and cell and type(cell[0]) is str for cell in values)

    def _accepted_answers(self) -> list[str]:
        """Finds the one column of lists that hold some of the replies. One that holds nearly all was made from them."""
        found = []
        for name in filter(self._lists_texts, self._unused):
            replies = [fold_text(cell_text(self._cell(row, "response"))) for row in self._rows]
            hits = sum(
                any(fold_text(text) in reply for text in cells.split_items(row[name]))
                for row, reply in zip(self._rows, replies, strict=True)
            )
            if not role_of(name).field and RELATED_SHARE <= hits / len(replies) < 0.8:
                found.append(name)
        return found if len(found) == 1 else []


def _replies_in_doubt(columns: list[str]) -> ColumnDoubt:
    choices = [map_choice("response", " | ".join(columns), "Each is a run, named after it.", "Each is a run")]
    choices += [
        map_choice("response", name, "The others are fields.", f"Only {name}") for name in columns[:_MAX_CHOICES]
    ]
    choices.append(map_choice("response", "", "They are all fields.", "None"))
    return ColumnDoubt(f"{columns[0]} and {columns[1]} may both hold replies.", choices)
