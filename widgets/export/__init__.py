"""The dialogs for exporting: `export_dialog` for any export, and `figure_dialog` for making up a figure.

They only collect choices. The rules and the writers are in `core.export`, and the drawing is in `widgets.render`.
"""
