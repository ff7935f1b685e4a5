"""The rows of the Markdown table that the benchmark prints."""

from collections.abc import Callable
from statistics import median

ROUNDS = 3


def heading(title: str) -> None:
    print(f"\n### {title}\n")
    _row("Work", "gnb", "Peer", "Its figure", "Ratio", "Target")
    _row("---", "--:", "---", "--:", "--:", "---")


def in_turns(
    ours: Callable[[], float], theirs: Callable[[], float], rounds: int = ROUNDS
) -> tuple[float, float]:
    """Measure both alternately, so that a slow spell of the machine falls on both."""
    pairs = [(ours(), theirs()) for _ in range(rounds)]
    return median(first for first, _ in pairs), median(second for _, second in pairs)


def compared(
    work: str, figures: tuple[float, float], peer: str, unit: str, target: float | None = None
) -> None:
    """A ratio over 1 is in our favour: more of a rate, or less of anything else."""
    ours, theirs = figures
    ratio = ours / theirs if unit == "/s" else theirs / ours
    verdict = "" if target is None else f"{target:g}× {'met' if ratio >= target else '**missed**'}"
    _row(work, _figure(ours, unit), peer, _figure(theirs, unit), f"{ratio:.2f}×", verdict)


def alone(work: str, figure: float, unit: str, most: float | None = None) -> None:
    verdict = "" if most is None else f"{most:,g}{unit} {'met' if figure <= most else '**missed**'}"
    _row(work, _figure(figure, unit), "", "", "", verdict)


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _figure(value: float, unit: str) -> str:
    return f"{value:,.0f}{unit}" if value >= 100 else f"{value:.3g}{unit}"
