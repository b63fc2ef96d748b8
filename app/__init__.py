"""The three ways into CueLens: `cli` is the command line, `api` is `import cuelens`, and `window` is the main window.

All only collect what the user wants and call `core`. `startup` starts Qt, and holds what makes the start quick.
"""
