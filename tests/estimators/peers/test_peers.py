import numpy as np
import pytest

from estimators import identify_network
from estimators.contract import check_estimator
from estimators.data.problem import Problem
from estimators.data.signals import Signals
from estimators.peers import PCMCI, Granger, GroupLasso, PCMCIPlus, VARLiNGAM, group_lasso
from estimators.peers.granger import granger_p_values
from generators import RandomNetwork

for library in ("lingam", "skglm", "statsmodels", "tigramite"):
    pytest.importorskip(library)

pytestmark = pytest.mark.filterwarnings("ignore::estimators.DataWarning")
each_peer = pytest.mark.parametrize(
    "peer", [Granger(), PCMCI(), PCMCIPlus(), GroupLasso(), VARLiNGAM()], ids=lambda peer: type(peer).__name__
)


@pytest.fixture(scope="module")
def run():
    return RandomNetwork(n_nodes=4, min_tap=0.2, max_tap=0.5, min_variance=0.5).draw(np.random.default_rng(0))


def test_granger_statistics_are_those_of_statsmodels_var(run):
    from scipy.stats import f
    from statsmodels.tsa.api import VAR

    var = VAR(run.fit).fit(3)
    statistics = [var.test_causality(0, source).test_statistic for source in range(4)]
    ours = granger_p_values(Problem.build(Signals(run.fit), 0), 3)
    assert np.allclose(ours, f.sf(statistics, 3, var.df_resid), atol=0)


def test_pcmci_scores_are_those_of_tigramites_whole_run(run):
    from tigramite import pcmci
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr

    whole = pcmci.PCMCI(DataFrame(run.fit), ParCorr()).run_pcmci(tau_min=1, tau_max=3, pc_alpha=0.2)
    expected = -np.log10(whole["p_matrix"][:, :, 1:].min(axis=2).T)
    assert np.allclose(identify_network(run.fit, PCMCI(lags=3)).scores, expected)


def test_pcmci_plus_scores_are_those_of_tigramites_whole_run(run):
    from tigramite import pcmci
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr

    whole = pcmci.PCMCI(DataFrame(run.fit), ParCorr()).run_pcmciplus(tau_max=3)
    expected = -np.log10(whole["p_matrix"][:, :, 1:].min(axis=2).T)
    assert np.allclose(identify_network(run.fit, PCMCIPlus(lags=3)).scores, expected)


def test_var_lingam_scores_are_those_of_lingams_whole_run(run):
    import lingam

    mixed = run.fit @ (np.eye(4) + 0.5 * np.eye(4, k=1))
    whole = lingam.VARLiNGAM(lags=5).fit((mixed - mixed.mean(axis=0)) / mixed.std(axis=0))
    assert whole.adjacency_matrices_[0].any()
    expected = np.abs(whole.adjacency_matrices_[1:]).max(axis=0)
    assert np.allclose(identify_network(mixed, VARLiNGAM(lags=5)).scores, expected, atol=1e-6)


def test_the_group_lasso_path_soft_thresholds_orthogonal_groups():
    rng = np.random.default_rng(0)
    groups, target = (
        10 * np.linalg.qr(rng.standard_normal((100, 6))).Q.reshape(100, 3, 2),
        rng.standard_normal(100),
    )
    sizes, required = (
        np.linalg.norm(np.tensordot(target, groups, 1), axis=1) / 100,
        np.array([True, False, False]),
    )
    penalties = np.array([0.5, 0.1, 0.01])
    path = list(group_lasso._path(groups, target, penalties, required))
    assert np.allclose(path, np.maximum(sizes - np.outer(penalties, ~required), 0), atol=1e-4)


@each_peer
def test_peers_keep_the_contract_and_rank_a_clear_network(peer, run):
    check_estimator(peer, gaps=True)
    network = identify_network(run.fit, peer)
    assert network.adjacency[run.support].all()
    assert network.scores[run.support].min() > network.scores[~run.support].max()


@each_peer
def test_peers_honour_required_forbidden_and_direct_links(peer):
    data = np.random.default_rng(0).standard_normal((300, 4))
    data[1:, 3] = 2 * data[1:, 0] + data[:-1, 1] + 0.1 * data[1:, 3]
    model = peer.fit(data, required=[2], forbidden=[1], direct=[0])
    assert model.support[:3].tolist() == [True, False, True]
    assert model.impulse_responses[0, 0] == pytest.approx(2, abs=0.2)


@each_peer
def test_peers_explain_an_exact_delay_beside_a_copy_and_a_sinusoid(peer):
    u = np.random.default_rng(0).standard_normal(301)
    data = np.column_stack([u[1:], 3 * u[1:], np.sin(0.3 * np.arange(300)), u[:-1]])
    model = peer.fit(data)
    assert model.support[:3].tolist() == [True, False, False]
    assert np.allclose(model.predict(data)[40:], data[40:, -1], atol=0.02)


def test_granger_says_how_many_rows_it_needs():
    with pytest.raises(ValueError, match="need 33 rows"):
        Granger().fit(np.random.default_rng(0).standard_normal((30, 30)))


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setattr(PCMCI, "library", "no_such_library")
    with pytest.raises(ValueError, match=r"needs no_such_library: install sparse-netid\[peers\]"):
        PCMCI()


@pytest.mark.filterwarnings("ignore::estimators.DataWarning")
@pytest.mark.parametrize("peer", [PCMCI(lags=2), PCMCIPlus(lags=2)], ids=["pcmci", "pcmci_plus"])
def test_pcmci_takes_a_gap_near_the_end(peer):
    pytest.importorskip("tigramite")
    data = np.random.default_rng(0).standard_normal((300, 3))
    data[1:, 2] += data[:-1, 0]
    data[-3, 1] = np.nan
    assert peer.fit(data).support.tolist() == [True, False, False]
