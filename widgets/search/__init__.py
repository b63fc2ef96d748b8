"""The search dialog. Start with `dialog`. `runner` puts its work on the queue, and `result_list` shows the results."""
