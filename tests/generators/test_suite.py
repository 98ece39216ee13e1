import numpy as np
import pandas as pd
import pytest

from generators import Suite, check_generator

RNG = np.random.default_rng(0)
TRUTH = np.eye(4, dtype=bool)
TRUTH[2, 0] = True  # the first signal drives the third


def signals(rows=300, seed=0):
    data = np.random.default_rng(seed).standard_normal((rows, 4))
    data[1:, 2] += data[:-1, 0]
    return data


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(exist_ok=True)
        if isinstance(content, dict):
            np.savez(path, **content)
        elif isinstance(content, np.ndarray):
            np.save(path, content)
        else:
            path.write_text(content)


TABLE = pd.DataFrame(signals(), columns=list("abcd")).to_csv(index=False)
MATRIX = pd.DataFrame(TRUTH.astype(int)).to_csv(index=False, header=False)
LABELLED = pd.DataFrame(TRUTH, list("abcd"), list("abcd")).iloc[::-1, [1, 2, 0, 3]].to_csv(sep=";")
LAGGED = np.dstack([np.zeros((4, 4)), 0.5 * TRUTH])


@pytest.mark.parametrize(
    ("files", "settings"),
    [
        ({"a.npz": {"data": signals(), "truth": TRUTH}}, {}),
        (
            {"a.npz": {"X": signals()[None], "A": TRUTH.T}},
            {"data": "X", "truth": "A", "truth_rows": "sources"},
        ),
        ({"a.npz": {"data": signals(), "truth": LAGGED}, "README.txt": "words", "._a.npz": ""}, {}),
        ({"a.csv": TABLE, "a_edges.csv": "source,target\na,c\n"}, {}),
        ({"a_timeseries.csv": TABLE, "a_goldstandard.tsv": "a\tc\t1\nc\ta\t0\n"}, {}),
        ({"a/flow.csv": TABLE, "a/edges.csv": "a,c\n"}, {}),
        ({"data.csv": TABLE, "graph.csv": MATRIX}, {}),
        ({"data.csv": TABLE, "graph.csv": "0,1,2,3\n" + MATRIX.replace("\n", ",\n")}, {}),
        ({"data.csv": TABLE, "graph.csv": LABELLED}, {}),
        ({"a.npy": signals(), "a_truth.npy": TRUTH}, {}),
    ],
)
def test_each_layout_gives_the_same_data_and_graph(tmp_path, files, settings):
    write(tmp_path, files)
    draw = Suite(tmp_path, **settings).draw(RNG)
    np.testing.assert_allclose(draw.fit[0], signals())
    np.testing.assert_array_equal(draw.support | np.eye(4, dtype=bool), TRUTH)
    assert draw.target is draw.test is None
    check_generator(Suite(tmp_path, **settings))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds no data set"),
        ({"a.csv": TABLE}, "a.csv has no graph. Put a_edges.csv beside it"),
        ({"a.npz": {"X": signals(), "truth": TRUTH}}, "no array 'data'. Set data to one of X, truth"),
        ({"a.npz": {"data": signals().T, "truth": TRUTH}}, r"a.npz: the graph has the shape \(4, 4\)"),
        ({"a.npy": signals()[:, :3], "a_graph.csv": "1,0,0\n0,1,0\n1,0,1"}, "may be a matrix or a list"),
        ({"a.csv": TABLE, "a_graph.csv": "0,1,0,0,0,0\n" * 6}, "no matrix of 4 by 4"),
        ({"a.npz": "not an archive"}, "a.npz: "),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, files, message):
    write(tmp_path, files)
    with pytest.raises(ValueError, match=message):
        Suite(tmp_path).draw(RNG)


def test_a_suite_is_scored_by_data_set(tmp_path, command):
    sizes = {"clean_2": 300, "clean_10": 200, "reversed_0": 300}
    truths = {name: TRUTH.T if "reversed" in name else TRUTH for name in sizes}
    write(tmp_path, {f"set/{n}.npz": {"data": signals(sizes[n]), "truth": truths[n]} for n in sizes})
    command("bench experiment=suite generator.path=set 'estimators=[spice]' jobs=1", tmp_path)
    results = pd.read_csv(tmp_path / "outputs/suite/results.csv")
    assert list(results["data_file"]) == [f"set/{name}.npz" for name in sizes]
    assert list(results["n_samples"]) == list(sizes.values())
    table = pd.read_csv(tmp_path / "outputs/suite/tables/sweep_suite.csv")
    assert dict(zip(table["data_set"], table["f1"], strict=True)) == {"clean": 1, "reversed": 0}
