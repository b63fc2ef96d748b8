"""The two ways into CueLens: `cli` is the command line, and `window` puts the panes together into the main window.

Both only collect what the user wants and call `core`. `startup` starts Qt, and holds what makes the start quick.
"""
