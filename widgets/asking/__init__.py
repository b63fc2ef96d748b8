"""The parts of the window that ask models: the Ask card, the form and cards for tries, the dialogs and the jobs bar.

Start with `asker`, through which they all put work into the queue.
"""
