"""Compare: the page that shows an analysis's tables and charts, in which every figure opens its questions.

Start at `view.CompareView`. Each table is a `section`, made of a `grid` and perhaps a `chart_view`, or else of
`cards`, as findings are.
"""
