"""Measures `question_topic`: which kind of question each one is."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from cuelens.core.embedding.client import embed_sentences, sentence_model_for
from cuelens.core.embedding.vectors import Vectors
from cuelens.core.measuring.protocol import MeasuredField, MeasureTools, QuestionMeasure, Values, Work, within
from cuelens.core.query.words import Phrase, phrase_text
from cuelens.core.records import Question
from cuelens.core.study import Study
from cuelens.core.workers import downloads

from .grouping import cluster
from .naming import name_groups
from .outlines import (
    ASKING_EXAMPLES,
    SUBJECT_EXAMPLES,
    asked_words,
    opening_of,
    outline_of,
    possible_subjects,
    subject_words,
)

TOPIC = "question_topic"

_OPENING_WEIGHT = 0.5  # how much a question's opening, such as "why", counts beside its whole outline


def topics_of(texts: Sequence[str], tools: MeasureTools) -> Work[list[str | None]]:
    """Returns the name of each question's topic. All are None if the questions do not differ in what they ask."""
    asked = {text: asked_words(text) for text in set(texts)}
    sentences = set(asked.values()) - {()}
    if len(sentences) < 2:
        return [None] * len(texts)
    model = _model_for(sentences)

    def embed(phrases: Sequence[str], start: float, end: float) -> Work[Vectors]:
        return within(embed_sentences(phrases, model, tools.workers, tools.reporter), start, end)

    words = possible_subjects(sentences)
    subjects = subject_words(
        words,
        (yield from embed(words, 0, 0.1)),
        (yield from embed(SUBJECT_EXAMPLES, 0.1, 0.1)),
        (yield from embed(ASKING_EXAMPLES, 0.1, 0.1)),
    )
    outlines = {text: outline_of(sentence, subjects) for text, sentence in asked.items()}
    tally = Counter(outlines[text] for text in texts if outlines[text])
    distinct = sorted(tally)  # so the order of the questions makes no difference
    counts = np.array([tally[outline] for outline in distinct])
    vectors = np.hstack(
        [
            (yield from embed([phrase_text(outline) for outline in distinct], 0.1, 0.9)),
            _OPENING_WEIGHT * (yield from embed([opening_of(outline) for outline in distinct], 0.9, 0.9)),
        ]
    )
    groups = yield from within(cluster(vectors, counts), 0.9, 1)
    names = name_groups(distinct, counts, groups)
    if len(set(names.values())) < 2:
        return [None] * len(texts)
    topics = {outline: names[group] for outline, group in zip(distinct, groups.tolist(), strict=True)}
    return [topics.get(outlines[text]) for text in texts]


def _model_for(sentences: Collection[Phrase]) -> str:
    return sentence_model_for([phrase_text(sentence) for sentence in sentences])


def _measure(questions: Sequence[Question], tools: MeasureTools) -> Work[list[Values]]:
    topics = yield from topics_of([question.text for question in questions], tools)
    return [{TOPIC: topic} for topic in topics]


def _download_size(path: Path) -> int:
    with Study(path) as study, study.reading():
        sentences = set(map(asked_words, study.catalog.column("question").values)) - {()}
    return sum(file.size for file in downloads.missing(_model_for(sentences))) if len(sentences) > 1 else 0


MEASURE = QuestionMeasure(
    name="topics",
    title="Question topics",
    fields=(MeasuredField(TOPIC, "Topic", "", "The kind of question, named by the words that set it apart."),),
    measure=_measure,
    needs_models=True,
    is_installed=downloads.models_installed,
    download_size=_download_size,
)
