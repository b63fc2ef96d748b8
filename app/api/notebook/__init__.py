"""Makes the HTML with which a notebook displays a study, an analysis and a case.

Start at `markup`, which fills the template in `resources/notebook`. A case is the exported page in a frame. Charts are
the saved charts, which are drawn in another process so that the notebook's kernel loads no Qt.
"""
