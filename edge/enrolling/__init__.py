"""From a pile of frames to a few good, varied views of one person."""
