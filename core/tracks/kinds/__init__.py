"""The built-in kinds of track, one module each. Each subclasses `Track` as a plug-in would; `boxes.py` is shortest."""
