"""Asks models a study's questions, asks again with something changed, and has models judge open answers.

Start with `asking`. A `Setup` says how to ask, `plan` turns it and a question into the model's inputs, and the
`ModelRunner` sends those to one of the `backends`.
"""
