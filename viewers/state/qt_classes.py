"""Makes the Qt classes that threads share, before there is a second thread.

PySide makes each class when it is first needed, without a lock. Two threads that need one at once can crash.
Its option to make them all on import would hold up the first paint by a tenth of a second.
"""

from itertools import islice

from PySide6 import QtCore, QtGui

_unmade = ((module, name) for module in (QtCore, QtGui) for name in dir(module))


def make_qt_classes(most: int | None = None) -> bool:
    """Returns whether any were left to make. Only for the window's thread."""
    return bool([getattr(module, name) for module, name in islice(_unmade, most)])
