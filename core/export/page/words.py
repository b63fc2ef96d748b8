"""Puts facts about an answer or a clip into words, for the page's template, which escapes them."""

from cuelens.core.answer import Answer
from cuelens.core.answer_words import asked_words, changes_words, frames_words
from cuelens.core.cases import CaseSummary


def answer_facts(case: CaseSummary, answer: Answer, has_repeats: bool) -> str:
    """Returns the line under a model's verdict: what it was given, and how it was asked."""
    facts = [frames_words(answer), changes_words(answer), asked_words(case.question, answer)]
    if has_repeats or answer.repeat:
        facts.append(f"repeat {answer.repeat}")
    return " · ".join(filter(None, facts))


def clip_facts(case: CaseSummary, duration: float) -> list[tuple[str, str]]:
    """Returns titles and values for the clip as a whole. Words without times go only with the whole clip."""
    titles = {"speaker": "Speaker", "speech_emotion": "Emotion"}
    if case.covers_clip(duration):
        titles |= {"transcript": "Transcript", "caption": "Description"}
    fields = case.clip.fields if case.clip else {}
    return [(title, str(fields[name])) for name, title in titles.items() if fields.get(name)]
