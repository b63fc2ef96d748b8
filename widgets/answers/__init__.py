"""The answers pane: the question, the tally of its options, and a card for the people and for each pinned run.

Start at `panel.AnswersPanel`.
"""
