"""Loads the plug-ins once a window has been painted, off its thread, and then adds their menu entries and buttons."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject

from cuelens.core.estimating.registry import ESTIMATORS
from cuelens.core.plugins.loading import load_plugins
from cuelens.core.registry import broken_plugins_hint
from cuelens.core.tracks import TRACK_KINDS
from cuelens.viewers.common import theme
from cuelens.viewers.common.threads import WorkerThread
from cuelens.viewers.stage import Stage
from cuelens.widgets.banner import Banner

from .action import Action
from .action_map import ActionMap
from .menus.tracks import attach_action, estimate_action


def add_plugins(window: QObject, actions: ActionMap, stage: Stage, banner: Banner) -> None:
    """Starts loading, and returns at once. A plug-in that does not load is named in the banner, if that is free."""
    thread = WorkerThread(window, "plugins", reads_files=True)
    window.destroyed.connect(lambda: thread.close())

    def add(plugins: object) -> None:
        thread.close()
        if not (plugins and actions.is_bound):
            return
        for kind in reversed(TRACK_KINDS.from_plugins()):
            actions.add(_with_known_icon(attach_action(kind)), after=f"file.{TRACK_KINDS.built_in()[-1].kind}")
        for estimator in reversed(ESTIMATORS.from_plugins()):
            actions.add(_with_known_icon(estimate_action(estimator)), f"estimate.{ESTIMATORS.built_in()[-1].name}")
        stage.offer_estimates(ESTIMATORS.from_plugins(), actions)
        actions.refresh()
        stage.arrange()
        if (hint := broken_plugins_hint()) and not banner.isVisible():
            banner.say([hint.strip()])

    thread.submit(lambda _: load_plugins(), add)


def _with_known_icon(action: Action[Any]) -> Action[Any]:
    try:
        theme.icon(str(action.icon))
    except KeyError:
        return replace(action, icon="puzzle-outline")
    return action
