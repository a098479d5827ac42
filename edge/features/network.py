"""The default features: our own small network on an aligned grey crop."""

import numpy as np

INPUT_SIZE = 64
# The input is 88 pixels of the 112-pixel alignment template, from brow to chin: hair changes.
INPUT_TO_TEMPLATE = np.array([[1.375, 0, 12.1875], [0, 1.375, 24.1875]], np.float32)
