"""Results as rows of Markdown tables."""

from typing import Any

from .cases import Case, Layout, Timing

HEADERS: dict[Layout, list[str]] = {
    "timings": ["Case", "Seconds", "U", "Peak MB", "Budget", "Quality"],
    "ratios": ["Case", "Beside", "Ours, s", "Theirs, s", "Times faster", "Wanted", "Quality: ours, theirs"],
    "shares": ["Where", "Share"],
}


def markdown_row(row: list[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) + " |"


def cells(layout: Layout, case: Case, result: Any, megabytes: float, unit: float) -> list[list[str]]:
    if layout == "timings":
        return [_timing(case, result, megabytes, unit)]
    if layout == "ratios":
        return [_ratio(row) for row in result]
    return [[place, f"{share:.0%}"] for place, share in result.items()]


def _timing(case: Case, timing: Timing, megabytes: float, unit: float) -> list[str]:
    used = {
        "s": timing.seconds / timing.repeats,
        "U": timing.processor_seconds / timing.repeats / unit,
        "MB": timing.megabytes or megabytes,
    }
    verdicts = [_verdict(f"{most:,g} {key}", used[key] <= most) for key, most in case.budget.items()]
    return [case.name, *map(_number, used.values()), "; ".join(verdicts), timing.quality]


def _ratio(row: dict[str, Any]) -> list[str]:
    ratio = row["peer_seconds"] / row["ours_seconds"]
    wanted = _verdict(f"{row['target']:g}", ratio >= row["target"]) if row["target"] else ""
    quality = f"{row['quality']}: {_number(row['ours_quality'])}, {_number(row['peer_quality'])}"
    times = map(_number, (row["ours_seconds"], row["peer_seconds"], ratio))
    return [row["case"], row["peer"], *times, wanted, quality if row["quality"] else ""]


def _verdict(goal: str, met: bool) -> str:
    return f"{goal}, met" if met else f"{goal}, **missed**"


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
