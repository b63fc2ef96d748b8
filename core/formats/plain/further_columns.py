"""Finds the columns that hold a plain table's fields under other names than its own, such as `pred` and `gt`.

A column is taken only if its cells and the table's other columns bear its name out. Where two readings remain, the
result has a doubt for the user to settle.
"""

import re
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from cuelens.core.errors import ImportChoice
from cuelens.core.formats.benchmarks import prompts
from cuelens.core.formats.tables import cells, keys
from cuelens.core.formats.tables.settings import map_choice
from cuelens.core.formats.tables.table import BadCell, Row, cell_text
from cuelens.core.records import Option
from cuelens.core.text import fold_text, normalise_name, parse_number

from . import names
from .names import role_of
from .numbers import WHOLE_NUMBER, as_zero_or_one, positions_in, without_scale

_SAMPLE_ROWS = 300
_MAX_CHOICES = 6
_FEWEST_SHARED_IDS = 4  # fewer are slips, which stop the import
_SHORTEST_KEY = 4  # characters
_SAME_SHARE = 0.95  # of the rows in which two columns of references agree, despite slips
_RELATED_SHARE = 0.1  # of the rows in which even poor replies are right
_RIGHT = frozenset({"1", "true", "correct", "right"})
_BINARY = _RIGHT | {"0", "false", "incorrect", "wrong"}
_PICKED = re.compile(r"(?:(?:selected|chosen|final)_)?(?:option|choice)|(?:selected|chosen|final)_answer")
_LEADING_LETTER = re.compile(r"\(?([A-Z])(?:[.):].*)?", re.S)


class ColumnDoubt(NamedTuple):
    """A question about a table's columns that only the user can answer."""

    question: str
    choices: list[ImportChoice]


class FurtherColumns:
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
        self._fields, self._unused, self._closed = fields, list(unused), closed
        self._rows = [row for _, row in rows[: _SAMPLE_ROWS // 2]]
        self._rows += [row for _, row in rows[_SAMPLE_ROWS // 2 :: 2 * len(rows) // _SAMPLE_ROWS + 1]]
        self.doubt: ColumnDoubt | None = None
        self.notes: list[str] = []
        self.open_answers: tuple[str, str] | None = None  # columns of a person's own words, and of their references

    def find(self, is_result_file: bool) -> None:
        """`is_result_file` says that the file's name is that of one, which decides what a lone `answer` holds."""
        self._free_misnamed_columns()
        self._take("video", self._videos())
        self._take("choices", [name for name in self._named("choices") if not self._has("A") and self._lists(name)])
        self._take("question", self._questions())
        self._free_shared_id()
        self._take("id", [name for name in self._named("id") if self._may_be_id(name)])
        self._weigh_key_column()
        self._find_references()
        self._take_correct_as_reference()
        self._find_replies(is_result_file)
        self._weigh_span_column(is_result_file)
        self._prefer_reference_that_names_options()
        self._weigh_answer_column(is_result_file)
        if is_result_file:
            self._weigh_second_answer()
        if is_result_file and not self._has("question", "choices", "A", "response", "rater_response"):
            self._take_answer_as_reply()
        if self._has("response"):
            self._find_answer_details()

    # Looking at columns.

    def _has(self, *fields: str) -> bool:
        return any(field in self._fields for field in fields)

    def _named(self, field: str) -> list[str]:
        """Returns the unused columns whose names suggest this field, the likeliest first."""
        found = [name for name in self._unused if role_of(name).field == field]
        return sorted(found, key=lambda name: (role_of(name).rank, name.count(".")))

    def _take(self, field: str, candidates: Sequence[str]) -> bool:
        if not candidates or self._has(field) or field in self._closed:
            return False
        self._fields[field] = [candidates[0]]
        self._unused.remove(candidates[0])
        return True

    def _free(self, field: str) -> None:
        self._unused += self._fields.pop(field)

    def _texts(self, column: str) -> list[str]:
        return [text for row in self._rows if (text := cell_text(row.get(column)).strip())]

    def _is_filled(self, column: str) -> bool:
        return 2 * len(self._texts(column)) >= len(self._rows)

    def _lists(self, column: str) -> bool:
        return all(text[0] in "[{" or " | " in text or "\n" in text for text in self._texts(column))

    def _cell(self, row: Row, field: str) -> Any:
        return row.get(self._fields[field][0]) if self._has(field) else None

    def _options(self, row: Row) -> tuple[Option, ...]:
        letters = [field for field in self._fields if len(field) == 1]
        if lettered := tuple(Option(key, cell_text(self._cell(row, key))) for key in letters):
            return lettered
        try:
            return (
                cells.parse_choices(self._cell(row, "choices"))
                or prompts.split(cell_text(self._cell(row, "question")))[1]
            )
        except BadCell:
            return ()

    # Questions.

    def _free_misnamed_columns(self) -> None:
        """Frees the column `a` that follows a `q`, and a column `labels` that holds each row's one reference."""
        if self._has("A") and not self._has("B") and "A" not in self._closed and self._named("question"):
            self._free("A")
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
        return sorted(
            texts,
            key=lambda name: (
                not keys.are_media_files(texts[name]),
                role_of(name).rank,
                -sum(map(len, texts[name])),
            ),
        )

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
        is_grounding = self._has("question") and re.search("quer|sentence|caption", self._fields["question"][0].lower())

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
        if not self._take("answer", found) and self._named("response"):
            self._take("answer", positions)  # its options are in another file

    def _take_correct_as_reference(self) -> None:
        """Where a table has no references, a column `correct` that names options, and is no verdict, holds them."""
        if self._has("answer", "answer_index") or "correct" in self._closed or not self._has("correct"):
            return
        (column,) = self._fields["correct"]
        words = {text.casefold().removesuffix(".0") for text in self._texts(column)}
        rows = list(filter(self._options, self._rows)) if words - _BINARY - {"c", "yes", "no"} else []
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

    def _has_positions(self, column: str) -> bool:
        texts = self._texts(column)
        return self._is_filled(column) and all(positions_in(text) or text == "-1" for text in texts)

    # Answers.

    def _find_replies(self, is_result_file: bool) -> None:
        if self._has("response", "rater_response") or "response" in self._closed:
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

    def _weigh_second_answer(self) -> None:
        """In a result file, an `a` or `ans` holds the replies, if references or predicted spans are elsewhere."""
        if "response" in self._closed or "answer" in self._closed or self.doubt or not self._has("answer"):
            return
        reference, replies = self._fields["answer"][0], self._fields.get("response", [])
        if not (replies or self._has("rater_response")) and role_of(reference).rank == names.EXPLICIT_REFERENCE:
            if self._take("response", [name for name in self._unused if name.lower() == "a" and self._has("question")]):
                self.notes.append(
                    f"{self._fields['response'][0]} was read as a model's replies, going by the file's name."
                )
        elif len(replies) == 1 and not self._has("question") and self._rows:
            are_spans = all(text.startswith("[[") for text in self._texts(replies[0]))
            if are_spans and all(map(_LEADING_LETTER.fullmatch, self._texts(reference))):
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
        may_be_reply = self._has("answer", "answer_index") or (is_result_file and has_only_ids)
        if "result" in by_name and may_be_reply and self._rows:
            words = {text.casefold() for text in self._texts(by_name["result"])}
            return [by_name["result"]] if not words <= _BINARY | {"pass", "fail", "success", "error"} else []
        named = [name for name in self._unused if keys.is_model(name) and self._has("question")]
        return [
            name for name in named if 2 * sum(bool(self._keys_named(row, name)) for row in self._rows) > len(self._rows)
        ]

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
        if is_result_file and not self._has("response", "rater_response"):
            explicit += [name for name in self._named("answer") if normalise_name(name) in ("label", "target")]
        rows = [row for row in self._rows if explicit and row.get(explicit[0]) not in (None, "")]
        agreeing = self._agreeing(rows, column, explicit[0]) if rows else 0
        if 2 * len(rows) < len(self._rows) or agreeing >= _SAME_SHARE * len(rows) or self.doubt:
            return
        has_replies = self._has("response", "rater_response") or "response" in self._closed
        if not has_replies and agreeing < _RELATED_SHARE * len(rows):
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

    def _agreeing(self, rows: Sequence[Row], first: str, second: str) -> int:
        """Returns in how many rows two columns agree. Positions may count from 0 in one and from 1 in the other."""
        pairs = [(cell_text(row.get(first)), cell_text(row.get(second))) for row in rows]
        if all(WHOLE_NUMBER.fullmatch(text) for pair in pairs for text in pair):
            shifts = [float(one) - float(other) for one, other in pairs]
            if not any(WHOLE_NUMBER.fullmatch(text) for row in rows for _, text in self._options(row)):
                return max(map(shifts.count, (0, 1, -1)))
        return sum(self._agree(row, first, second) for row in rows)

    def _agree(self, row: Row, first: str, second: str) -> bool:
        texts = [fold_text(cell_text(row.get(name))) for name in (first, second)]
        return texts[0] == texts[1] or bool(self._keys_named(row, first) & self._keys_named(row, second))

    def _keys_named(self, row: Row, column: str) -> set[str]:
        """Returns the options that a cell may mean: by letter, by text, or by position from 0 or from 1."""
        text, options = cell_text(row.get(column)).strip(), self._options(row)
        named = set(cells.parse_references(text, options, text_first=True)) & dict(options).keys()
        if letter := _LEADING_LETTER.fullmatch(text):
            named.add(letter[1])
        if WHOLE_NUMBER.fullmatch(text):
            named |= {key for position, (key, _) in enumerate(options) if float(text) - position in (0, 1)}
        return named

    def _find_answer_details(self) -> None:
        if not self._has("answer", "answer_index", "choices", "A") and self._take("answer", self._accepted_answers()):
            self.notes.append(f"{self._fields['answer'][0]} was read as the references, since many replies are in it.")
        self._take("model", [name for name in self._named("model") if name.lower() != "model_id"])
        self._take("correct", list(filter(self._holds_verdicts, self._named("correct"))))
        marks = [name for name in self._named("mark") if self._texts(name)]
        marks += filter(self._holds_marks, self._named("correct"))
        if self._take("mark" if self._has("correct") else "correct", marks) or self._has("correct"):
            self._take("explanation", self._named("explanation"))

    def _holds_verdicts(self, column: str) -> bool:
        """A column such as `score` needs both rights and wrongs, since one that was never filled in has only zeros."""
        words = [text.casefold().removesuffix(".0").rstrip(".") for text in as_zero_or_one(self._texts(column))]
        words = [word for word in words if word not in cells.BLANK and word != "-1"]
        is_loose = role_of(column).rank == names.LOOSE_VERDICT
        known = [word for word in words if word in _BINARY or (word in ("yes", "no") and not is_loose)]
        if is_loose and (len(set(known)) < 2 or any(parse_number(word) is not None for word in set(words) - _BINARY)):
            return False
        return len(known) >= _SAME_SHARE * len(words) > 0 and not (is_loose and self._contradicts_replies(column))

    def _contradicts_replies(self, column: str) -> bool:
        """Returns whether a column is often true for a letter that is plainly wrong, or false for a right one."""
        agreements = []
        for row in self._rows if self._has("answer") else ():
            said, right = (cell_text(self._cell(row, field)).strip() for field in ("response", "answer"))
            if len(said) == 1 and said.isalpha() and not right.isdecimal():
                named = self._keys_named(row, self._fields["answer"][0])
                verdict = as_zero_or_one([cell_text(row.get(column))])[0].casefold().removesuffix(".0")
                agreements += [(said in named) == (verdict in _RIGHT)] if named and verdict in _BINARY else []
        return agreements.count(False) > max(1, _RELATED_SHARE * len(agreements))

    def _holds_marks(self, column: str) -> bool:
        """Returns whether a `score` has whole marks of up to 10, for replies that only a judge could have scored."""
        marks = {parse_number(text) for text in without_scale(self._texts(column))[0]}
        if not (column.lower().endswith("score") and marks <= set(range(11)) and marks - {0, 1}):
            return False
        references = [cell_text(self._cell(row, "answer")) for row in self._rows if not self._options(row)]
        return self._has("correct") or 2 * sum(" " in text for text in references) > len(self._rows)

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
            if not role_of(name).field and _RELATED_SHARE <= hits / len(replies) < 0.8:
                found.append(name)
        return found if len(found) == 1 else []


def _replies_in_doubt(columns: list[str]) -> ColumnDoubt:
    choices = [map_choice("response", " | ".join(columns), "Each is a run, named after it.", "Each is a run")]
    choices += [
        map_choice("response", name, "The others are fields.", f"Only {name}") for name in columns[:_MAX_CHOICES]
    ]
    choices.append(map_choice("response", "", "They are all fields.", "None"))
    return ColumnDoubt(f"{columns[0]} and {columns[1]} may both hold replies.", choices)
