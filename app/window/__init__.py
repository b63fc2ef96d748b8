"""The main window: it makes the shared state and the panes, connects them, and gives them menus and keys.

Start with `main_window.py`. `menus/` declares every action, and `launch.py` opens the first window.
"""
