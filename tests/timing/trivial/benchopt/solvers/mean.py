from benchopt import BaseSolver


class Solver(BaseSolver):
    name = "mean"

    def set_objective(self, fit):
        self.fit = fit

    def run(self, _):
        self.mean = self.fit[:, -1].mean()

    def get_result(self):
        return {"mean": self.mean}
