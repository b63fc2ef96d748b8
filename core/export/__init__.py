"""Writing cases, reviews and cleaned questions to files for other people and programs."""
