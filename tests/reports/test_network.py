import control
import networkx as nx
import numpy as np
import pytest

import reports
from estimators import ARX, SPICE, Model, Network, assess
from reports.network import render_report
from reports.network.graph import drawn_part
from reports.style import figure_bytes


def random_network(count, links_a_node=1.5):
    rng = np.random.default_rng(count)
    taps = (rng.random((count, count, 1)) < links_a_node / count) * rng.random((count, count, 2)) * [0, 1]
    return Network([Model(row, i, names=[f"FIC-{n}.PV" for n in range(count)]) for i, row in enumerate(taps)])


def test_a_response_is_python_controls():
    model = Model([[0.3, 0, 0.5, -0.2], [0, 0, 0, 0], [0, 1.2, -0.5, 0]])
    response = reports.plot(model).axes[0].lines[1].get_ydata()
    expected = control.step_response(model.to_control()["x3", "x1"], np.arange(len(response))).outputs
    np.testing.assert_allclose(response.cumsum(), expected)
    assert expected[-1] == pytest.approx(0.6 / 0.3, rel=0.02)  # it is shown until it has settled


def test_each_draw_goes_through_its_own_poles():
    draws = np.array([[[0, 1.0], [0, 0.5]], [[0, 2.0], [0, -0.2]]])
    model = Model([[0, 0], [0, 1.5], [0, 0.1]], draws=draws)
    band = model.response(1, 4, "impulse")
    np.testing.assert_allclose([band.lower, band.upper], [[0, 1, -0.4, 0.015], [0, 2, 0.5, 0.25]])
    for axes in reports.plot(model).axes:  # each band lies within its panel
        (heights,), (low, high) = [c.get_paths()[0].vertices[:, 1] for c in axes.collections], axes.get_ylim()
        assert low < heights.min() < heights.max() < high


@pytest.mark.filterwarnings("error")
def test_an_unstable_model_is_drawn_with_finite_limits():
    figure = reports.plot(Model([[0, 1.0], [0, 5.0]], names=["$", "_$x^$"]))
    assert np.isfinite([axes.get_ylim() for axes in figure.axes]).all()
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("count", [1, 5, 12, 13, 100])
def test_labels_do_not_overlap_and_every_link_has_an_arrow(count):
    network = random_network(count)
    (axes,) = reports.plot(network).axes
    boxes = [patch.get_window_extent() for patch in axes.patches]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    for box, label in zip(boxes, axes.texts, strict=True):
        assert all(box.contains(*corner) for corner in label.get_window_extent().corners())
    tips = [axes.transData.transform(head.vertices[0]) for head in axes.collections[1].get_paths()]
    reached = [
        label.get_text()
        for tip in tips
        for box, label in zip(boxes, axes.texts, strict=True)
        if box.padded(12).contains(*tip)
    ]
    assert sorted(reached) == sorted(network.edges().target)


def test_a_dense_graph_draws_its_strongest_links():
    network = random_network(20, links_a_node=20)
    links = [(network.names[source], network.names[target]) for source, target in drawn_part(network)[1]]
    assert links == list(network.edges()[["source", "target"]].itertuples(index=False, name=None))[:60]


def test_each_arrow_carries_its_sign():
    taps = np.zeros((3, 3, 2))
    taps[1, 0, 1], taps[2, 0, 1] = 0.5, -0.5
    (axes,) = reports.plot(Network([Model(row, i) for i, row in enumerate(taps)])).axes
    boxes = np.array([text.get_position() for text in axes.texts])
    (plus,), (minus,) = (axes.collections[i].get_offsets() for i in (3, 5))
    assert [np.linalg.norm(boxes - sign, axis=1).argmin() for sign in (plus, minus)] == [1, 2]
    assert [len(axes.collections[i].get_paths()[0].vertices) for i in (3, 5)] == [4, 2]


def test_a_wide_page_sums_up_and_draws_one_neighbourhood():
    values = np.random.default_rng(0).standard_normal((300, 140))
    for column in range(1, 130):  # a tree, with the first signal at its root
        values[1:, column] -= 0.9 * values[:-1, (column - 1) // 3]
    values[:, 130:] = 1.0
    assessment = assess(values, SPICE(lags=1))
    nodes, links = drawn_part(assessment.network)
    assert len(nodes) == 45 and nx.is_connected(nx.Graph(links))
    page = render_report(assessment, "wide")
    assert all(words in page for words in ("Median R²", "Signal by signal", "8 more such cases: x133, x134"))
    assert page.count("is constant or empty") == 2 and "best and worst of 130" in assessment.summary()


def test_a_page_with_nothing_to_show_says_so():
    assessment = assess(np.random.default_rng(0).standard_normal((10, 1)), ARX(lags=1))
    page = render_report(assessment, "short")
    assert all(words in page for words in ("no links to draw", "allowed no held-out part", "too few rows"))


def test_only_models_and_networks_are_drawn():
    assert b"no links" in figure_bytes(reports.plot(Model([[0, 0.5]])), "svg")
    with pytest.raises(ValueError, match="not ndarray"):
        reports.plot(np.eye(2))
