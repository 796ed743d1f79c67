"""A script that reads a MATLAB v5 file, because damaged bytes can crash SciPy's reader.

In a folder that holds `data.mat`, it prints the variables as JSON. For each name that it is then
sent, it writes `array.npy` and prints `true`. It imports nothing of ours, so that it starts fast.
"""

import json
import sys

import numpy as np
from scipy.io import loadmat, whosmat

if __name__ == "__main__":
    print(json.dumps(whosmat("data.mat"), default=int), flush=True)
    for name in map(json.loads, sys.stdin):
        array = loadmat("data.mat", variable_names=[name])[name]
        if hasattr(array, "toarray"):
            array.check_format()
            array = array.toarray()
        np.save("array.npy", array, allow_pickle=False)
        print("true", flush=True)
