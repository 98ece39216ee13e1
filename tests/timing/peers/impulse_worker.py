"""Runs under the peers' interpreter: times impulseest, from JSON on stdin to JSON on stdout."""

import json
import sys
import time

import numpy as np
from impulseest import impulseest


def main() -> None:
    request, results = json.load(sys.stdin), []
    records = np.array(request["records"])
    impulseest(*records[0, :50].T, n=5, RegularizationKernel=request["kernel"])  # the first call is not timed
    for record in records:
        start = time.process_time()
        response = impulseest(*record.T, n=request["taps"], RegularizationKernel=request["kernel"])
        results.append([time.process_time() - start, np.ravel(response).tolist()])
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
