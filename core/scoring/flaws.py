"""Signs that a reply was cut off, or that the model broke down."""


def cut_off(reply: str) -> str | None:
    """Why the reply seems to have been stopped before its end."""
    return "the thinking is never closed" if "<think>" in reply and "</think>" not in reply else None


def degenerate(reply: str) -> str | None:
    """Why the reply seems not to be language at all."""
    return "one character is repeated" if "!!!!!!" in reply else None
