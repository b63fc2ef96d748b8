"""What all panes use: the theme and its icons, basic widgets, worker threads, and saved settings."""
