"""The page that `python -m bench.identify` writes."""

from collections.abc import Sequence
from typing import Any

from reports.page import render

from .canvas import picture
from .findings import MARKS, draw_signals, marked_signals
from .graph import SURE, draw_graph, draw_matrix, drawn_pairs, drawn_part, ranked_links
from .layout import RING
from .overview import scores_overview, signals_table
from .responses import draw_paths, draw_responses
from .tables import gains_table, ranked_gains, scores_table
from .times import unit_for
from .validation import MAX_SIGNALS, draw_autocorrelations, draw_predictions

MAX_RESPONSES = 16
MAX_PAIRS = 300
MAX_LINKS = 5000
MAX_NAMED = 20


def render_report(assessment: Any, title: str, notes: Sequence[str] = (), sample: str | None = None) -> str:
    """The page for what `estimators.assess` returned. `notes` say what was read."""
    network, held_out, residuals = assessment.network, assessment.held_out, assessment.residuals
    links, (nodes, arrows) = ranked_links(network), drawn_part(network)
    responses = [(network.models[target], source) for source, target in links[:MAX_RESPONSES]]
    targets = [network.names[target] for _, target in links]
    predicted = _first(targets, list(held_out.traces)) if held_out else []
    paths = ranked_gains(network, assessment.gains).head(MAX_RESPONSES).sort_index()
    edges, step = assessment.edges(), network.sample_time or 1
    unit, size = unit_for(max(edges.dead_time, default=0) * step, network)
    tested = []
    if residuals:
        tests = residuals.tests
        tested = _first([*tests.signal[~tests.white], *targets], list(tests.signal))
    return render(
        "network.html",
        title=title,
        notes=notes,
        network=network,
        sample=(sample or f"{network.sample_time or 0:g} {network.time_unit or ''}").strip(),
        doubts=assessment.brief_doubts(),
        edges=edges.assign(dead_time=edges.dead_time * step / size).head(MAX_LINKS).to_dict("records"),
        link_count=len(edges),
        reversed_links=_reversed(edges, assessment.gains),
        by_signal=signals_table(network, edges),
        most_named=MAX_NAMED,
        unit=unit,
        gains=gains_table(network, assessment.gains),
        paths=len(paths) and picture(draw_paths, network, paths),
        path_count=len(paths),
        scores=held_out and scores_table(network, held_out, "held_out"),
        overview=held_out and scores_overview(held_out),
        sure=SURE,
        arrows=len(arrows),
        undrawn=[name for column, name in enumerate(network.names) if column not in nodes],
        graph=picture(draw_graph, network, assessment.readings.findings),
        ties=len(drawn_pairs(network, nodes)),
        **_findings(assessment),
        matrix=links and (len(nodes) > RING or len(links) > 2 * RING) and picture(draw_matrix, network),
        responses=responses and picture(draw_responses, responses),
        response_count=len(responses),
        has_bands=any(model.draws is not None for model, _ in responses),
        held_out=held_out,
        predictions=predicted and picture(draw_predictions, held_out, predicted),
        predicted=predicted,
        residuals=residuals,
        autocorrelations=tested and picture(draw_autocorrelations, residuals, tested),
        tested=tested,
        tests=residuals and _failures_first(residuals.tests),
    )


def _findings(assessment: Any) -> dict[str, Any]:
    readings = assessment.readings
    marked = marked_signals(readings, MAX_SIGNALS)
    return {
        "assessment": assessment,
        "marks": MARKS,
        "found": sorted(readings.findings, key=lambda finding: list(MARKS).index(finding.kind)),
        "marked": marked,
        "all_marked": len(readings.having(*MARKS)),
        "signals": marked and picture(draw_signals, readings, marked, assessment.baselines()),
        "dated": any(f.spans and readings.time(f.spans[0][0]) for f in readings.findings),
        "most_pairs": MAX_PAIRS,
    }


def _reversed(edges: Any, gains: Any) -> list[str]:
    """Links whose source clearly moves the target the other way once the other signals answer too."""
    both = edges.merge(gains, on=["source", "target"])
    against = both[(both.sign * both.gain < 0) & ~(both.lower * both.upper <= 0)]
    return [f"{link.source} → {link.target}" for link in against.itertuples()]


def _failures_first(tests: Any) -> Any:
    return tests.iloc[(tests.white & tests.independent).argsort(kind="stable")] if len(tests) > 17 else tests


def _first(preferred: Sequence[str], names: Sequence[str]) -> list[str]:
    """As many of `names` as a page has room for, the preferred ones first, in their own order."""
    chosen = list(dict.fromkeys([*preferred, *names]))[:MAX_SIGNALS]
    return [name for name in names if name in chosen]
