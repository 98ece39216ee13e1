import numpy as np
from benchopt import BaseDataset


class Dataset(BaseDataset):
    name = "noise"

    def get_data(self):
        rng = np.random.default_rng(self.get_seed(use_repetition=True))
        return {"fit": rng.standard_normal((500, 2)), "test": rng.standard_normal((100, 2))}
