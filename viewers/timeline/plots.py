"""Remembers which plots are open and which curves each has, from clip to clip and from one window to the next."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, Signal

from cuelens.core.tracks.of_question import tracks_of_question
from cuelens.core.tracks.track import TrackKey, track_key
from cuelens.viewers.state.scene import Scene

from .curves import CurveKey, PlotCurve, curves_of, joint_key

_ALL_OPEN, _SOME_OPEN = 3, 2  # a file with up to the first number of signals opens them all, and another the second
_MOST_UNASKED = 6  # curves that one key brings into a plot, if it stands for every person or run


@dataclass(eq=False)
class Plot:
    """What one plot is to show. Keys that a clip lacks wait for a clip that has them."""

    keys: list[CurveKey] = field(default_factory=list)


class OpenPlots(QObject):
    """The plots of one window.

    Until the user chooses, each file opens its first few signals, with all people and runs of a signal in one plot. The
    plot of the picked joint is always there, and can hold further curves.
    """

    changed = Signal(object)  # the Plot, or None if it is no single one
    chooser_wanted = Signal()  # the user is to choose the curves of `to_choose`

    def __init__(self, scene: Scene, parent: QObject) -> None:
        super().__init__(parent)
        self._scene = scene
        self.question: str | None = None  # the id of the one on screen, since a run's signals may be only one's
        self.of_pick = Plot()  # the curves beside the picked joint's
        self.to_choose: Plot | None = None  # None stands for a new plot
        self._chosen: list[Plot] = []
        self._decided: set[str] = set()  # the names of the signals that no longer open by themselves
        self._unasked: dict[CurveKey, Plot] = {}  # the plots that opened by themselves
        self._curves: dict[CurveKey, PlotCurve] = {}
        self._curves_for: object = None

    @property
    def curves(self) -> dict[CurveKey, PlotCurve]:
        """All that can be plotted in the current clip, for the current question."""
        scene = self._scene
        tracks = tracks_of_question(scene.tracks, self.question)
        if (curves_for := (tracks, scene.duration, scene.blind)) != self._curves_for:
            self._curves, self._curves_for = curves_of(*curves_for), curves_for
        return self._curves

    @property
    def picked(self) -> PlotCurve | None:
        """The curve of the picked joint."""
        return self.curves.get(joint_key(self._scene.pick)) if self._scene.pick else None

    @property
    def shown(self) -> list[Plot]:
        """The plots that have something to show in this clip, from the top down."""
        plots = [plot for plot in (*self._chosen, *self._unasked_plots()) if self.curves_in(plot)]
        return [*plots, self.of_pick] if self.picked else plots

    def curves_in(self, plot: Plot) -> list[PlotCurve]:
        """Returns a plot's curves in this clip. If it has none of the people of a signal, others stand in for them."""
        found = [self.picked] if plot is self.of_pick and self.picked else []
        for key in plot.keys:
            anyones = key._replace(person=None)
            has_own_people = any(self._matching(other) for other in plot.keys if anyones.matches(other))
            found += self._matching(key if has_own_people or key.is_joint else anyones)
        return list(dict.fromkeys(found))

    def set_curves(self, plot: Plot | None, keys: Sequence[CurveKey]) -> Plot | None:
        """Gives a plot, or with None a new one, these curves of the clip. Returns it, or None if that closed it."""
        unasked = self._unasked_plots()  # they become choices too, so that they keep their places
        self._chosen += unasked
        self._decided |= {key.name for each in unasked for key in each.keys}
        self._unasked = {}
        plot = plot or Plot()
        if plot is not self.of_pick and plot not in self._chosen:
            self._chosen.append(plot)
        before = {curve.key for curve in self.curves_in(plot)}
        dropped = {key.name for key in before} - {key.name for key in keys}
        waiting = [key for key in plot.keys if not self._matching(key) and key.name not in dropped]
        is_picked = {self.picked.key} if plot is self.of_pick and self.picked else set()
        plot.keys = [key for key in keys if key not in is_picked or key in plot.keys] + (waiting if keys else [])
        self._decided |= {key.name for key in (*keys, *before) if not key.is_joint}
        self._chosen = [each for each in self._chosen if each.keys]
        self.changed.emit(plot)
        return plot if plot.keys or plot is self.of_pick else None

    def choose_for(self, plot: Plot | None) -> None:
        """Asks for the chooser, for a plot or for a new one."""
        self.to_choose = plot
        self.chooser_wanted.emit()
        self.to_choose = None

    def saved(self) -> dict[str, Any]:
        """Returns the user's choices in a form that suits JSON."""
        return {"plots": [plot.keys for plot in (self.of_pick, *self._chosen)], "decided": sorted(self._decided)}

    def restore(self, saved: dict[str, Any]) -> None:
        """Takes over what `saved` returned. Anything else is ignored."""
        with suppress(KeyError, TypeError, ValueError):
            self.of_pick, *self._chosen = (Plot([CurveKey(*key) for key in keys]) for keys in saved["plots"])
            self._decided = set(saved["decided"])
        self.changed.emit(None)

    def _matching(self, key: CurveKey) -> list[PlotCurve]:
        if key.person is not None and key.run is not None:
            return [self.curves[key]] if key in self.curves else []
        return [curve for other, curve in self.curves.items() if key.matches(other)][:_MOST_UNASKED]

    def _unasked_plots(self) -> list[Plot]:
        keys = (key for key in _first_signals(self.curves.values()) if key.name not in self._decided)
        return [self._unasked.setdefault(key, Plot([key])) for key in keys]


def _first_signals(curves: Iterable[PlotCurve]) -> list[CurveKey]:
    """Returns a key for each of the signals that open by themselves."""
    by_file: dict[TrackKey, dict[CurveKey, None]] = {}
    for curve in curves:
        if not curve.is_detail:
            by_file.setdefault(track_key(curve.file), {})[curve.key._replace(person=None, run=None)] = None
    firsts = (list(keys)[: _ALL_OPEN if len(keys) <= _ALL_OPEN else _SOME_OPEN] for keys in by_file.values())
    return list(dict.fromkeys(key for keys in firsts for key in keys))
