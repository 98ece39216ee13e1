"""Under the peers' interpreter, time one peer's ARMAX fits, from JSON on stdin to a line each on stdout."""

import contextlib
import json
import signal
import sys
import time
from functools import partial

import numpy as np

Polynomials = tuple[np.ndarray, np.ndarray, np.ndarray]
"""A, B (a row an input) and C of A y = B u + C e, each from lag 0."""


def fit_pysid(inputs: np.ndarray, output: np.ndarray, order: int) -> Polynomials:
    from pysid import armax

    count = inputs.shape[1]
    model = armax(order, [[order - 1] * count], order, [[1] * count], inputs, output[:, None])
    return model.A[0, 0], np.stack(model.B[0]), model.C[0, 0]


def fit_sippy(inputs: np.ndarray, output: np.ndarray, order: int, mode: str) -> Polynomials:
    from sippy_unipi import system_identification

    model = system_identification(output, inputs.T, "ARMAX", ARMAX_orders=[order] * 3 + [0], ARMAX_mod=mode)
    numerators = np.pad(model.NUMERATOR[0], ((0, 0), (1, 0)))
    return np.array(model.DENOMINATOR[0][0]), numerators, np.array(model.NUMERATOR_H[0][0])


FITS = {
    "pysid": fit_pysid,
    "SIPPY, optimising": partial(fit_sippy, mode="OPT"),
    "SIPPY, ILLS": partial(fit_sippy, mode="ILLS"),
}


def main() -> None:
    request, results = json.load(sys.stdin), sys.stdout
    fit, records = FITS[request["peer"]], np.array(request["records"])
    with contextlib.redirect_stdout(sys.stderr):
        fit(records[0, :100, :2], records[0, :100, -1], 1)  # imports and first calls are not timed
        for record in records:
            signal.setitimer(signal.ITIMER_PROF, request["limit"])  # ends the process, even inside C code
            start = time.process_time()
            polynomials = fit(record[:, :-1], record[:, -1], request["order"])
            result = [time.process_time() - start, [p.tolist() for p in polynomials]]
            signal.setitimer(signal.ITIMER_PROF, 0)
            print(json.dumps(result), file=results, flush=True)


if __name__ == "__main__":
    main()
