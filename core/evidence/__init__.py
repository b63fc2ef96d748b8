"""Measures what an answer rests on, by asking again with one thing left out at a time. Each such asking is a pass.

Start with `records`. `job` plans the passes and makes them, `stored` finds the evidence that is current for an answer,
`marks` turns that into what is drawn, and `sentences` puts it into words. The modules of `kinds` say what to omit.
"""
