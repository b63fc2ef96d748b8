"""What reviewers do to a study: their edits, undoing them, and joining their copies."""
