"""Makes a solid 3D body from joint positions, and draws it without needing a display.

shape.py puts solids between the joints, and mesh.py turns them into triangles. camera_rig.py decides where to look
from, and raycast.py draws the result on the CPU.
"""
