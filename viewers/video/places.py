"""Finds where on screen a place in a picture is. A place is given across and down, from 0 to 1."""

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF


def point_on(shares: ArrayLike, picture: QRectF) -> QPointF:
    across, down = np.asarray(shares).tolist()
    return picture.topLeft() + QPointF(across * picture.width(), down * picture.height())


def rect_on(box: ArrayLike, picture: QRectF) -> QRectF:
    """`box` has the left, top, right and bottom."""
    edges = np.asarray(box)
    return QRectF(point_on(edges[:2], picture), point_on(edges[2:], picture))
