"""Frames, the camera, results and errors: the values that every other layer shares."""
