"""JOINED: say what this file does."""

from cuelens.core.errors import CueLensError


class ModelUnavailable(CueLensError):
    """The model cannot be loaded or the server will not serve it, so no other question would fare better."""


class QuestionRejected(CueLensError):
    """The model or its server works, but gave this one question no answer. Other questions may be fine."""


class MissingInput(CueLensError):
    """This question lacks something that the setup needs, such as its video. Others may be fine."""
