from tests.support.screens import x_server

__all__ = ["x_server"]
