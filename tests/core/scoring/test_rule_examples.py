"""The examples in the extraction rules' docstrings are read as they say."""

import re
from pathlib import Path

import pytest

from cuelens.core.records import Option
from cuelens.core.scoring import extraction

QUESTIONS = {
    name: (question, tuple(map(Option, "ABC", options.split(" | "))))
    for name, question, options in re.findall(r"^ +\[(\w+)\] +(.+\?) +(.+)$", extraction.__doc__, re.M)
}
SOURCE = "".join(path.read_text(encoding="utf-8") for path in sorted(Path(extraction.__file__).parent.glob("*.py")))
EXAMPLES = re.findall(r'^ +Example \[(\w+)\]: "(.*)" -> (.+)$', SOURCE, re.M)


def test_every_example_is_in_the_form_that_is_checked():
    assert len(EXAMPLES) == SOURCE.count("Example") > 50


@pytest.mark.parametrize(("name", "reply", "expected"), EXAMPLES)
def test_an_example_is_read_as_its_docstring_says(name, reply, expected):
    question, options = QUESTIONS[name]
    reading = extraction.read_reply(reply.replace(r"\n", "\n"), options, question)
    assert dict(options).get(reading.key, "no answer") == expected, reading
