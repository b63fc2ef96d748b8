"""The process that draws a notebook's charts. It reads them pickled, and writes their SVGs as JSON."""

import json
import pickle
import sys

from cuelens.app.startup import application

THEMES = ("light", "dark")


def main() -> None:
    charts = pickle.load(sys.stdin.buffer)  # from the process that started this one
    application("offscreen")
    from cuelens.viewers.common import theme
    from cuelens.widgets.compare.pictures import chart_svg

    theme.apply("light")
    print(json.dumps([[chart_svg(chart, name).decode() for name in THEMES] for chart in charts]))


if __name__ == "__main__":
    main()
