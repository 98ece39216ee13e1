import numpy as np
import pandas as pd
import pytest

from generators import Recorded, check_generator

VALUES = np.random.default_rng(0).normal(size=(90, 3)).round(4)
A_TO_C = [[True, False, False], [False, True, False], [True, False, True]]


@pytest.fixture
def path(tmp_path):
    pd.DataFrame(VALUES, columns=["a", "b", "c"]).to_csv(tmp_path / "log.csv")
    return tmp_path / "log.csv"


def draw(path, **settings):
    return Recorded(path, **settings).draw(np.random.default_rng(0))


def test_the_last_third_is_held_out(path):
    check_generator(Recorded(path))
    result = draw(path, inputs=["a"])
    np.testing.assert_array_equal(result.fit, [VALUES[:60]])
    np.testing.assert_array_equal(result.test, [VALUES[60:]])
    assert (result.target, result.support, result.names, result.inputs) == (None, None, ("a", "b", "c"), (0,))


def test_sizes(path):
    np.testing.assert_array_equal(draw(path, n_samples=25).fit, [VALUES[35:60]])
    everything = draw(path, test_fraction=0)
    assert (len(everything.fit[0]), everything.test) == (90, None)


def test_short_records_are_held_out_whole(path):
    result = draw(path, read={"record_length": 18})
    assert [[len(record) for record in part] for part in (result.fit, result.test)] == [[18] * 3, [18] * 2]


@pytest.mark.parametrize(
    "text",
    [
        "a\tc\t1\nb\tc\t0\nc\ta\t0\n",
        "source,target,score\na,c,0.9\n",
        "target;source\nc;a\n",
        "a -> c\n",
        "0,2,0\r",
        "1 3\n",
        "0,1,0\n0,2,1\n1,0,0\n1,2,0\n2,0,0\n2,1,0\n",
        "cause,effect,lag\na,c,0\n",
    ],
)
def test_files_of_true_edges(path, text):
    path.with_name("edges.txt").write_bytes(text.encode())
    assert draw(path, edges=path.with_name("edges.txt")).support.tolist() == A_TO_C


def test_lists_of_true_edges(path):
    assert draw(path, edges=[["a", "c"]], target="c").support.tolist() == A_TO_C[2]
    assert draw(path, edges=["a -> c", "b -> b"], target=-1).support.tolist() == [True, False, False]
    assert draw(path, edges=[[1, 2]], edges_count_from=0).support[2, 1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "d"}, "no signal 'd'.*a, b, c"),
        ({"edges": [["a", "d"]]}, "row 1: 'd' is not a signal"),
        ({"edges": [[1, 2]]}, "from 0 or from 1"),
        ({"edges": "absent.csv"}, "absent.csv"),
        ({"n_samples": 61}, "only 60 rows"),
        ({"test_fraction": 1}, "test_fraction"),
        ({"read": {"colums": "a"}}, "no option 'colums'"),
    ],
)
def test_bad_settings(path, settings, message):
    with pytest.raises(ValueError, match=message):
        draw(path, **settings)


def test_the_fingerprint_follows_the_content_of_both_files(path):
    edges = path.with_name("edges.csv")
    edges.write_text("a,c\n")
    generator = Recorded(str(path), edges=str(edges))
    seen = [generator.fingerprint()]
    for file in (path, edges):
        file.write_text(file.read_text())
        assert generator.fingerprint() == seen[-1]
        file.write_text(file.read_text().replace("a", "A"))
        seen.append(generator.fingerprint())
    assert len(set(seen)) == 3
