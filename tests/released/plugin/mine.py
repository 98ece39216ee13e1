import numpy as np

from estimators import Model


class LastValues:
    def __init__(self, penalty: float = 1.0):
        self.penalty = penalty

    def fit(self, data, target):
        means = data.mean(axis=0)
        A, y = data[:-1] - means, data[1:, target] - means[target]
        taps = np.linalg.solve(A.T @ A + self.penalty * np.eye(len(means)), A.T @ y)
        return Model(np.column_stack([np.zeros_like(taps), taps]), target, means)
