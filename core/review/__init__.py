"""What reviewers do to a study: verdicts, tags, notes and corrections, and undoing them.

Start at `changes`, which builds what a reviewer asks for. `steps` stores changes as one step and undoes steps, and
`applying` then makes the study's tables follow the edits in force.
"""
