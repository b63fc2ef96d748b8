"""Plug-ins: installed packages that add to the registries, and cost only themselves when they are broken.

`discovery` finds them, `loading` runs them, and `guard` stands between their code and CueLens. `fault_log` remembers
what failed, for `doctor`. What each sort of entry must be like is in a `plugin_check` module beside its registry.
"""
