"""Filters and scores as one would with pandas, for `large_study` to compare with: a row per answer, in memory.

It is for the made-up study, in which every run is a model that answers every question once.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtri, stdtrit

from cuelens.core.records import Outcome
from cuelens.core.scoring.checks import BIT, JUDGED
from cuelens.core.study import Study

_WRONG = ["wrong", "unparsed", "refused"]
_QUESTIONS = """SELECT q.id AS question, key, task, clip, text, options, refs ->> 0 AS reference, fields
                FROM questions q JOIN revisions r ON r.question = q.id AND r.number = q.revision ORDER BY q.id"""
_REVIEWS = "SELECT q.id AS question FROM edits e JOIN questions q ON key = e.question"


class Baseline:
    """All of a study's answers as one data frame, with categorical keys."""

    def __init__(self, path: Path) -> None:
        """What CueLens stores for each answer at import, such as its outcome and its flags, is in the rows here too."""
        with Study(path) as study:
            questions, self.reviews = (pd.read_sql(query, study.db) for query in (_QUESTIONS, _REVIEWS))
            runs, by_run = study.catalog.runs, list(study.catalog.outcomes.values())
        questions["difficulty"] = [json.loads(fields)["difficulty"] for fields in questions.fields]
        questions["words"] = (questions.key + " " + questions.text + " " + questions.options).str.lower()
        columns = ["question", "task", "clip", "reference", "difficulty", "words"]
        questions = questions[columns].astype("category")
        outcomes, packed, sizes = [outcome.value for outcome in Outcome], np.concatenate(by_run), list(map(len, by_run))
        self.answers = (
            questions.take(packed["question"] - 1)
            .reset_index(drop=True)
            .assign(
                run=pd.Categorical.from_codes(np.repeat(range(len(runs)), sizes), [run.name for run in runs]),
                outcome=pd.Categorical.from_codes(packed["final"], outcomes),
                recorded=pd.Categorical.from_codes(packed["recorded"], outcomes),
                said=pd.Categorical.from_codes(packed["final_said"], questions.reference.cat.categories),
                reply=pd.Categorical(packed["reply"]),
                flagged=packed["flags"] & sum(BIT.values()) > 0,
                judged_right=packed["flags"] & JUDGED[Outcome.RIGHT] > 0,
                judged_wrong=packed["flags"] & JUDGED[Outcome.WRONG] > 0,
            )
        )

    def filters(self) -> dict[str, Callable[[], Any]]:
        """Returns, by query, a function that finds the same questions."""
        rows = self.answers

        def where(chosen: Any) -> Any:
            return rows.question[chosen].unique()

        def wrong_in(run: str) -> Any:
            subset = rows.loc[rows.run == run, ["question", "outcome"]]
            return subset.question[subset.outcome.isin(_WRONG)]

        def by_all(chosen: Any) -> Any:
            holds = chosen.groupby(rows.question, observed=True).all()
            return holds.index[holds]

        def three_terms() -> Any:
            subset = rows.loc[rows.task == "task 3", ["question", "run", "outcome"]]
            wrong = subset.question[(subset.run == "run-01") & subset.outcome.isin(_WRONG)]
            return wrong[wrong.isin(subset.question[subset.outcome == "right"])]

        return {
            'task:"task 3"': lambda: where(rows.task == "task 3"),
            "wrong:run-01": lambda: wrong_in("run-01"),
            "right:run-01": lambda: rows.question[(rows.run == "run-01") & (rows.outcome == "right")],
            "wrong:all": lambda: by_all(rows.outcome.isin(_WRONG)),
            "right:any": lambda: where(rows.outcome == "right"),
            'task:"task 3" wrong:run-01 right:any': three_terms,
            "person": lambda: where(rows.words.str.contains("person", regex=False)),
            "b123": lambda: where(rows.words.str.contains("b123", regex=False)),
            "said:run-02=B": lambda: rows.question[(rows.run == "run-02") & (rows.said == "B")],
            "said:any=B": lambda: where(rows.said == "B"),
            "ref:C": lambda: where(rows.reference == "C"),
            "difficulty:3": lambda: where(rows.difficulty == "3"),
            "is:unreviewed": lambda: where(~rows.question.isin(self.reviews.question)),
            "is:suspect": self._suspects,
        }

    def accuracy(self, by: Sequence[str]) -> Any:
        """Returns only the accuracy, which is the least that a scoreboard could work out."""
        return (self.answers.outcome == "right").groupby([self.answers[key] for key in by], observed=True).mean()

    def score(self, by: Sequence[str]) -> Any:
        """Returns the accuracy with its counts, the official accuracy, and the 95% interval clustered by clip."""
        rows, keys = self.answers, list(by)
        counted = rows[[*keys, "clip"]].assign(
            total=1,
            correct=rows.outcome == "right",
            unscored=~rows.outcome.isin(["right", "wrong"]),
            official=rows.recorded == "right",
        )
        clips = counted.groupby([*keys, "clip"], observed=True, sort=False).sum()
        groups = clips.groupby(keys, observed=True)
        table = groups.sum()
        residuals = clips.correct - clips.total * groups.correct.transform("sum") / groups.total.transform("sum")
        mean = table.correct / table.total
        spread, clip_count = mean * (1 - mean), table.total**2 / (clips.total**2).groupby(keys, observed=True).sum()
        variance = (residuals**2).groupby(keys, observed=True).sum() / table.total**2
        corrected = np.maximum(variance * clip_count / (clip_count - 1), spread / table.total)
        size = np.maximum(clip_count, spread / corrected * (ndtri(0.975) / stdtrit(clip_count - 1, 0.975)) ** 2)
        size = size.where(variance <= spread / clip_count, spread / variance)

        def lower_end(share: Any) -> Any:
            exact = betaincinv(share * size, (1 - share) * size + 1, 0.025)
            return np.minimum(exact, share * 0.025 ** (1 / clip_count))

        return table.assign(
            accuracy=mean, official=table.official / table.total, low=lower_end(mean), high=1 - lower_end(1 - mean)
        )

    def _suspects(self) -> Any:
        rows = self.answers
        replies = rows.groupby(["question", "reply"], observed=True)[["judged_right", "judged_wrong"]].any()
        both_ways = replies.index.get_level_values("question")[replies.judged_right & replies.judged_wrong]
        votes = rows.groupby(["question", "said"], observed=False).size().unstack()
        against = (rows.said != rows.reference).groupby(rows.question, observed=True).mean() > 0.5
        agreed = (votes.sum(axis=1) >= 3) & (votes.max(axis=1) >= 0.8 * votes.sum(axis=1)) & against
        return np.unique(np.concatenate([rows.question[rows.flagged], both_ways, votes.index[agreed]]))
