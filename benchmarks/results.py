"""The rows of the Markdown table that the benchmark prints."""

from collections.abc import Callable, Sequence
from statistics import median

ROUNDS = 3


def heading(title: str) -> None:
    print(f"\n### {title}\n")
    row("Work", "gnb", "Peer", "Its figure", "Ratio", "Target")
    row("---", "--:", "---", "--:", "--:", "---")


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
    verdict = "" if target is None else _verdict(f"{target:g}×", ratio >= target)
    row(work, _figure(ours, unit), peer, _figure(theirs, unit), f"{ratio:.2f}×", verdict)


def alone(
    work: str, figure: float, unit: str, most: float | None = None, least: float | None = None
) -> None:
    verdict = "" if most is None else _at_most(figure, unit, most)
    if least is not None:
        verdict = _verdict(f"{least:,g}{unit}", figure >= least)
    row(work, _figure(figure, unit), "", "", "", verdict)


def across(work: str, figures: Sequence[float], unit: str, most: float) -> None:
    cells = (_figure(figure, unit) for figure in figures)
    row(work, *cells, _at_most(max(figures), unit, most))


def within(figure: float, unit: str, most: float) -> tuple[str, str]:
    """Return the cells of a figure and of its target."""
    return _figure(figure, unit), _at_most(figure, unit, most)


def _at_most(figure: float, unit: str, most: float) -> str:
    return _verdict(f"{most:,g}{unit}", figure <= most)


def _verdict(target: str, is_met: bool) -> str:
    return f"{target} {'met' if is_met else '**missed**'}"


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _figure(value: float, unit: str) -> str:
    return f"{value:,.0f}{unit}" if value >= 100 else f"{value:.3g}{unit}"
