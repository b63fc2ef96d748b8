"""Asks the embedding worker for vectors. It loads no model itself, so any thread of CueLens may call it."""

import re
from collections.abc import Generator, Sequence

import numpy as np

from cuelens.core.media.orientation import Picture
from cuelens.core.workers.process import WorkerPool, WorkerProcess
from cuelens.core.workers.progress import ProgressReporter

from .vectors import Vectors, pack_picture, unpack

ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_SENTENCES_PER_REQUEST = 256
_MAX_CHARACTERS = 2000  # the models read less than this
_MAX_FOREIGN_SHARE = 0.1
# Nearly every English sentence has one of these words, and few sentences of other languages do.
_ENGLISH_WORD = re.compile(
    r"\b(the|of|and|to|what|which|how|why|who|where|when|does|did|are|this|that|with|from|you|it)\b", re.IGNORECASE
)
_LETTER = re.compile(r"[^\W\d_]")
_WORDS_OF_A_SENTENCE = 5


def embedding_process(workers: WorkerPool) -> WorkerProcess:
    """Returns the process that runs the embedding models."""
    return workers.process(f"{__package__}.worker", "Close other programs, and try again.")


def sentence_model_for(sentences: Sequence[str]) -> str:
    """Returns the small English model, unless over a tenth of the sentences are in other languages."""
    foreign_count = sum(map(_seems_foreign, sentences))
    return MULTILINGUAL_MODEL if foreign_count > _MAX_FOREIGN_SHARE * len(sentences) else ENGLISH_MODEL


def embed_sentences(
    sentences: Sequence[str], model: str, workers: WorkerPool, reporter: ProgressReporter
) -> Generator[float, None, Vectors]:
    """Yields the share that is done after each request, so that other work can come between, and returns the vectors.

    Call it as `vectors = yield from embed_sentences(...)`. The vectors are in the order of the sentences.
    """
    # Sentences of one length go together, so that little of a batch is padding.
    distinct = sorted(set(sentences), key=lambda sentence: (len(sentence), sentence))
    parts = []
    for start in range(0, len(distinct), _SENTENCES_PER_REQUEST):
        batch = [sentence[:_MAX_CHARACTERS] for sentence in distinct[start : start + _SENTENCES_PER_REQUEST]]
        parts.append(unpack(embedding_process(workers).call("sentences", reporter, model=model, sentences=batch)))
        yield (start + len(batch)) / len(distinct)
    if not parts:
        return np.zeros((0, 0), np.float32)
    rows = {sentence: row for row, sentence in enumerate(distinct)}
    return np.concatenate(parts)[[rows[sentence] for sentence in sentences]]


def embed_pictures(pictures: Sequence[Picture], model: str, workers: WorkerPool, reporter: ProgressReporter) -> Vectors:
    """Returns the vector that a SigLIP model gives each of a few RGB pictures."""
    packed = list(map(pack_picture, pictures))
    return unpack(embedding_process(workers).call("pictures", reporter, model=model, pictures=packed))


def embed_captions(captions: Sequence[str], model: str, workers: WorkerPool, reporter: ProgressReporter) -> Vectors:
    """Returns the vector of each of a few texts, which can be compared with the same model's vectors of pictures."""
    return unpack(embedding_process(workers).call("captions", reporter, model=model, captions=list(captions)))


def _seems_foreign(sentence: str) -> bool:
    letters = _LETTER.findall(sentence)
    if 2 * sum(not letter.isascii() for letter in letters) > len(letters):
        return True
    return len(sentence.split()) >= _WORDS_OF_A_SENTENCE and not _ENGLISH_WORD.search(sentence)
