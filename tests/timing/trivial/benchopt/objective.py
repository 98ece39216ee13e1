"""The same trivial study for benchopt: predict noise by its mean."""

from benchopt import BaseObjective


class Objective(BaseObjective):
    name = "noise"
    sampling_strategy = "run_once"

    def set_data(self, fit, test):
        self.fit, self.test = fit, test

    def get_objective(self):
        return {"fit": self.fit}

    def evaluate_result(self, mean):
        return {"value": float(((self.test[:, -1] - mean) ** 2).mean())}

    def get_one_result(self):
        return {"mean": 0.0}
