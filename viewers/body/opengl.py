"""Draws a mesh with OpenGL into a picture, so that the window itself never depends on GL.

Run as a program, it says by its exit code whether GL works. A broken driver can abort the process
that tries it, so that is tried in a process of its own first.
"""

import ctypes
import os
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QGuiApplication, QImage, QMatrix4x4, QOffscreenSurface, QOpenGLContext
from PySide6.QtOpenGL import QOpenGLBuffer, QOpenGLFramebufferObject, QOpenGLShader, QOpenGLShaderProgram

_VERTEX = """attribute highp vec3 position; attribute lowp vec3 colour; uniform highp mat4 matrix;
varying lowp vec3 shade; void main() { shade = colour; gl_Position = matrix * vec4(position, 1.0); }"""
_FRAGMENT = "varying lowp vec3 shade; void main() { gl_FragColor = vec4(shade, 1.0); }"
_TRIANGLES, _UNSIGNED_INT, _FLOAT, _DEPTH_TEST, _COLOUR_AND_DEPTH = 0x4, 0x1405, 0x1406, 0xB71, 0x4100
_DISPLAY_ONLY = "--display-only"
_BLOCK = 128  # the buffer grows in steps, since the body's outline changes with every frame


class NoOpenGL(Exception):
    """An OpenGL call failed, so the body must be drawn by ray casting."""


@cache
def works(platform: str) -> bool:
    """Returns whether OpenGL can draw a triangle on this Qt platform, which a separate process tries."""
    if os.environ.get("CUELENS_OPENGL") == "0" or platform in ("offscreen", "minimal"):
        return False
    probe = _run_probe("-platform", platform) if platform else _run_probe()
    return probe is not None and probe.returncode == 0


def display_problem() -> str:
    """Returns why Qt cannot open the display, or an empty text. Qt aborts on that, so another process tries."""
    probe = _run_probe(_DISPLAY_ONLY)
    if probe is None:
        return "The display does not answer."
    if probe.returncode == 0:
        return ""
    return (probe.stderr.strip().splitlines() or ["Qt stopped."])[0]


def _run_probe(*arguments: str) -> "subprocess.CompletedProcess[str] | None":
    try:
        command = [sys.executable, "-P", "-m", __name__, *arguments]
        return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=10, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return None


class GLCanvas:
    """An offscreen OpenGL context, for the thread that makes it. The surface must come from the window's thread."""

    def __init__(self, surface: QOffscreenSurface) -> None:
        self._surface = surface
        self._context = QOpenGLContext()
        if not (self._context.create() and self._context.makeCurrent(surface)):
            raise NoOpenGL
        self._program = QOpenGLShaderProgram()
        self._program.addShaderFromSourceCode(QOpenGLShader.ShaderTypeBit.Vertex, _VERTEX)
        self._program.addShaderFromSourceCode(QOpenGLShader.ShaderTypeBit.Fragment, _FRAGMENT)
        self._program.bindAttributeLocation("position", 0)
        self._program.bindAttributeLocation("colour", 1)
        self._buffers = [
            QOpenGLBuffer(QOpenGLBuffer.Type.VertexBuffer),
            QOpenGLBuffer(QOpenGLBuffer.Type.IndexBuffer),
        ]
        self._target: QOpenGLFramebufferObject | None = None
        if not (self._program.link() and all(buffer.create() for buffer in self._buffers)):
            raise NoOpenGL
        # Called through PySide, these two would stop every Python thread for as long as a software renderer works.
        uint = ctypes.c_uint
        self._draw_elements = self._function(b"glDrawElements", uint, uint, uint, ctypes.c_void_p)
        self._finish = self._function(b"glFinish")

    def _function(self, name: bytes, *arguments: Any) -> Callable[..., None]:
        if not (address := self._context.getProcAddress(name)):
            raise NoOpenGL
        return ctypes.CFUNCTYPE(None, *arguments)(int(address))

    def draw(
        self,
        vertices: NDArray[np.float32],
        colours: NDArray[np.float32],
        triangles: NDArray[np.uint32],
        matrix: NDArray[np.float64],
        pixels: tuple[int, int],
    ) -> QImage:
        """Returns a picture of the mesh, transparent around it. `matrix` must put the top row first."""
        if not self._context.makeCurrent(self._surface):
            raise NoOpenGL
        width, height = (-(-length // _BLOCK) * _BLOCK for length in pixels)
        if self._target is None or (self._target.width(), self._target.height()) != (width, height):
            self._target = QOpenGLFramebufferObject(width, height, QOpenGLFramebufferObject.Attachment.Depth)
        if not (self._target.bind() and self._program.bind()):
            raise NoOpenGL
        gl = self._context.functions()
        gl.glViewport(0, 0, *pixels)
        gl.glClearColor(0, 0, 0, 0)
        gl.glEnable(_DEPTH_TEST)
        gl.glClear(_COLOUR_AND_DEPTH)
        for buffer, data in zip(
            self._buffers, (np.hstack([vertices, colours]).tobytes(), triangles.tobytes()), strict=True
        ):
            buffer.bind()
            buffer.allocate(data, len(data))
        for location in (0, 1):
            self._program.enableAttributeArray(location)
            self._program.setAttributeBuffer(location, _FLOAT, 12 * location, 3, 24)
        self._program.setUniformValue(self._program.uniformLocation("matrix"), QMatrix4x4(*matrix.ravel().tolist()))
        self._draw_elements(_TRIANGLES, triangles.size, _UNSIGNED_INT, None)
        self._finish()
        return self._target.toImage(False).copy(0, 0, *pixels)

    def close(self) -> None:
        self._context.makeCurrent(self._surface)
        del self._target, self._buffers, self._program
        self._context.doneCurrent()
        del self._context


def _draws_a_triangle() -> bool:
    surface = QOffscreenSurface()
    surface.create()
    canvas = GLCanvas(surface)
    corners = np.array([[-1, -1, 0], [3, -1, 0], [-1, 3, 0]], np.float32)
    red = np.array([[1, 0, 0]] * 3, np.float32)
    image = canvas.draw(corners, red, np.array([[0, 1, 2]], np.uint32), np.eye(4), (8, 8))
    canvas.close()
    return image.pixel(4, 4) == 0xFFFF0000


if __name__ == "__main__":
    _application = QGuiApplication(sys.argv)
    os._exit(0 if _DISPLAY_ONLY in sys.argv or _draws_a_triangle() else 1)
