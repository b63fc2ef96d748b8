import numpy as np
import pytest

from cuelens.core.embedding.client import ENGLISH_MODEL, MULTILINGUAL_MODEL, embed_sentences, sentence_model_for
from cuelens.core.workers.process import WorkerPool
from cuelens.core.workers.progress import ProgressReporter


@pytest.fixture(scope="module")
def workers():
    with WorkerPool() as workers:
        yield workers


def embed(sentences, workers):
    steps = embed_sentences(sentences, ENGLISH_MODEL, workers, ProgressReporter())
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value


def test_sentences_that_mean_the_same_are_closest_whatever_their_order_and_length(workers):
    sentences = ["How many people are there in the whole room?", "Why is she sad?", "Count the persons.", "", "\ud83d"]
    vectors = embed([*sentences, "Why is she sad?", "word " * 5000], workers)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[2] > vectors[0] @ vectors[1] + 0.3
    assert (vectors[1] == vectors[5]).all()
    assert vectors[1] == pytest.approx(embed(["Why is she sad?"], workers)[0], abs=1e-5)


@pytest.mark.parametrize(
    ("sentence", "model"),
    [
        ("What does Zoë do at the café?", ENGLISH_MODEL),
        ("Emotion?", ENGLISH_MODEL),
        ("视频里有几个人？", MULTILINGUAL_MODEL),
        ("Was macht der Mann in dem Video?", MULTILINGUAL_MODEL),
    ],
)
def test_other_languages_get_the_multilingual_model(sentence, model):
    assert sentence_model_for([sentence, "Why is the man sad?"]) == model
