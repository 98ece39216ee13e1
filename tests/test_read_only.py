import os
import subprocess
import sys
from pathlib import Path

# The permissions of a folder do not bind root, so numba's own test of each folder is made to fail.
PROGRAM = """
import pkgutil, tempfile
import numpy as np

def refuse(*arguments, **keywords):
    raise PermissionError("read-only file system")

tempfile.TemporaryFile = refuse
import estimators, generators
for package in (estimators, generators):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        __import__(module.name)
print(generators.RandomARMAX().draw(np.random.default_rng(0)).fit.shape)
"""


def test_everything_imports_where_numba_has_no_folder_for_its_cache():
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True)
    assert done.stdout == "(500, 16)\n", done.stderr
