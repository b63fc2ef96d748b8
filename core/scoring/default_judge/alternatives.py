"""Parts a reference such as "sofa/couch" into the answers that it offers."""

import re

# A slash parts nothing in a fraction, a date, a unit, an abbreviation, "and/or" or a web address.
_SLASH = re.compile(
    r"\b\d\d?/\d\d?(?:/\d+)?\b|\b\w\w?/(?:\w\w?|min|sec|hour|day)\b(?! \w*[A-Z])|\band/or\b|\w+://\S+|(?P<parting>/)"
)
_MOST_WORDS = 4


def alternatives(reference: str) -> list[str]:
    """Returns the answers between a reference's slashes, or the reference itself if it is one answer."""
    cuts = [match.start() for match in _SLASH.finditer(reference) if match["parting"]]
    parts = [reference[start + 1 : end].strip() for start, end in zip([-1, *cuts], [*cuts, None], strict=True)]
    # In "He pours tea into a red/blue cup", the slash offers another word, and "blue cup" is no answer.
    is_in_a_sentence = len(parts) == 2 and parts[1][:1].islower() and any(len(p.split()) > _MOST_WORDS for p in parts)
    return [reference] if is_in_a_sentence or not any(parts) else [part for part in parts if part]
