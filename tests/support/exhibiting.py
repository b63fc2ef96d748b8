"""Cases to draw, taken from a study and then changed."""

from dataclasses import replace

from cuelens.core.export.exhibits import exhibits, slides_for
from cuelens.core.records import Clip
from cuelens.core.scoring.verdicts import assess

HOSTILE = '<script>alert("x")</script> <b>bold</b> &amp; ]]> \x00\x1b\uffff 他举起左手 😀'


def case(study, key, clip=None, **question):
    """`clip` has the arguments of another clip, and `question` what differs about the question."""
    (found,) = exhibits(study, slides_for(study, [study.catalog.find_question(key)]))
    clip = Clip(100 + found.row, "other", **clip) if clip else found.clip
    return replace(found, question=replace(found.question, **question), clip=clip)


def replying(exhibit, *replies):
    """With a run for each reply."""
    first = exhibit.models[0]
    models = [
        replace(
            first, run=replace(first.run, name=f"run {at}"), response=text, assessment=assess(exhibit.question, text)
        )
        for at, text in enumerate(replies)
    ]
    return replace(exhibit, models=models)


def wordy(exhibit):
    """Everything about it is too long, and unprintable in places."""
    long = f"{HOSTILE} and so on, " * 60
    options = tuple(option._replace(text=f"{option.key * 5} {long}") for option in exhibit.question.options)
    exhibit = replace(exhibit, question=replace(exhibit.question, text=long, task=long, options=options), caption=long)
    exhibit = replying(exhibit, f"{long} The answer is B. {long}", "x" * 5000, "", HOSTILE)
    return replace(exhibit, models=[replace(own, run=replace(own.run, name=long)) for own in exhibit.models])
