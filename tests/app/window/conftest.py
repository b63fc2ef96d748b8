from tests.support.windows import no_keys_held, open_window, window

__all__ = ["no_keys_held", "open_window", "window"]
