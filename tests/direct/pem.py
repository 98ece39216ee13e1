"""ARMAX by the prediction-error method, as the equations read: every lagged column is built and filtered."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter, lfiltic


@dataclass
class ARMAX:
    """p(t) = sum_j sum_k b_jk x_j(t-k) - sum_k c_k p(t-k), with p = y on each record's first `order` rows."""

    records: list[np.ndarray]
    order: int
    sources: tuple[int, ...]
    direct: tuple[int, ...] = ()

    def __post_init__(self):
        self.records = [record for record in self.records if len(record) > self.order]
        self.columns = [(j, k) for j in self.sources for k in range(j not in self.direct, self.order + 1)]
        self.size = len(self.columns) + self.order

    def design(self, record):
        return np.column_stack([record[self.order - k : len(record) - k, j] for j, k in self.columns])

    def predictions(self, parameters, record):
        n, noise = self.order, np.r_[1, parameters[-self.order :]]
        state = lfiltic([1], noise, record[:n, -1][::-1])
        return np.r_[record[:n, -1], lfilter([1], noise, self.design(record) @ parameters[:-n], zi=state)[0]]

    def errors(self, parameters):
        return np.concatenate(
            [(r[:, -1] - self.predictions(parameters, r))[self.order :] for r in self.records]
        )

    def loss(self, parameters):
        return np.mean(self.errors(parameters) ** 2)

    def jacobian(self, parameters):
        n, blocks = self.order, []
        for record in self.records:
            past = self.predictions(parameters, record)
            columns = np.column_stack([self.design(record), *(-past[n - k : -k] for k in range(1, n + 1))])
            blocks.append(lfilter([1], np.r_[1, parameters[-n:]], columns, axis=0))
        return np.vstack(blocks)

    def directions(self, parameters):
        """The least-squares step with C held, and the full Gauss-Newton step."""
        jacobian, errors = self.jacobian(parameters), self.errors(parameters)
        held = np.linalg.lstsq(jacobian[:, : -self.order], errors)[0]
        return np.r_[held, np.zeros(self.order)], np.linalg.lstsq(jacobian, errors)[0]

    def minimise(self, steps=20, tolerance=1e-4, radius=0.99):
        parameters = self.directions(np.zeros(self.size))[0]
        for _ in range(steps):
            loss, (held, full) = self.loss(parameters), self.directions(parameters)
            trials = (parameters + held + share * (full - held) for share in [*0.5 ** np.arange(10), 0])
            stable = (x for x in trials if np.abs(np.roots(np.r_[1, x[-self.order :]])).max() < radius)
            parameters = next((x for x in stable if self.loss(x) < loss), parameters)
            if self.loss(parameters) > (1 - tolerance) * loss:
                break
        return parameters


def fit(data, orders=range(1, 31), criterion="bic", sources=None, test=None, warmup=0):
    """The chosen order for the last column, and its parameters on the standardised signals."""
    mean, scale = data.mean(axis=0), data.std(axis=0)
    data, split = (data - mean) / scale, 2 * len(data) // 3
    sources = tuple(range(data.shape[1]) if sources is None else sources)
    values = {}
    for order in orders:
        model = ARMAX([data[:split] if criterion == "validation" else data], order, sources)
        rows = len(model.records[0]) - order
        if model.size >= rows:
            break
        parameters = model.minimise()
        if criterion in ("aic", "bic"):
            penalty = 2 if criterion == "aic" else np.log(rows)
            values[order] = np.log(model.loss(parameters)) + penalty * model.size / rows
        else:
            record, first = (data, split) if criterion == "validation" else ((test - mean) / scale, warmup)
            values[order] = np.mean((record[:, -1] - model.predictions(parameters, record))[first:] ** 2)
    order = min(values, key=values.get)
    return order, ARMAX([data], order, sources).minimise()
