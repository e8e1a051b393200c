"""Figures, their targets, and the table that shows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .stats import Estimate, median, paired_ratio

NEAR = 0.03  # or a noisy machine's wide interval would make a tie of any loss
HEADINGS = ["Figure", "pmubench", "Beside", "Ratio (95% interval)", "Target", "Result"]


@dataclass(frozen=True)
class Target:
    """A bound on a figure's ratio, or on our own value where it has no ratio."""

    side: Literal["at most", "at least", "within"]
    bound: float
    tie_counts: bool = False  # whether a near miss whose interval holds the bound meets the target

    def verdict(self, estimate: Estimate) -> str:
        if self.side == "within":
            return "met" if abs(estimate.value - 1) <= self.bound else "missed"
        margin = self.bound - estimate.value
        if margin >= 0 if self.side == "at most" else margin <= 0:
            return "met"
        low, high = estimate.interval or (estimate.value, estimate.value)
        tied = low <= self.bound <= high and abs(margin) <= NEAR * self.bound
        return "tied" if self.tie_counts and tied else "missed"


def at_most(bound: float, tie_counts: bool = False) -> Target:
    return Target("at most", bound, tie_counts)


def at_least(bound: float, tie_counts: bool = False) -> Target:
    return Target("at least", bound, tie_counts)


def within(share: float) -> Target:
    """For a ratio that should be 1."""
    return Target("within", share)


@dataclass(frozen=True)
class Figure:
    """One row. Give `peer` without `ratio` to show the peer but judge our own value."""

    name: str
    unit: str
    ours: Estimate
    target: Target | None = None
    peer_name: str = ""
    peer: Estimate | None = None
    ratio: Estimate | None = None

    @staticmethod
    def paired(name: str, unit: str, ours: Sequence[float], peer_name: str,
               peers: Sequence[float], target: Target | None) -> "Figure":
        """From samples taken in pairs. The target bounds the median of the pairs' ratios."""
        return Figure(name, unit, median(ours), target, peer_name, median(peers),
                      paired_ratio(ours, peers))

    def verdict(self) -> str:
        return self.target.verdict(self.ratio or self.ours) if self.target else ""

    def cells(self) -> list[str]:
        peer = target = ""
        if self.peer:
            peer = f"{self.peer_name}: {show(Estimate(self.peer.value), self.unit)}"
        if self.target and self.target.side == "within":
            target = f"within {self.target.bound:.0%}"
        elif self.target:
            unit = "×" if self.ratio else self.unit
            target = f"{self.target.side} {self.target.bound:g} {unit}".rstrip()
        ours = Estimate(self.ours.value) if self.ratio else self.ours
        return [self.name, show(ours, self.unit), peer, show(self.ratio) if self.ratio else "",
                target, self.verdict().replace("missed", "**missed**")]


@dataclass(frozen=True)
class Section:
    """What a module returns: a sentence or two on its method, and its figures."""

    method: str
    figures: Sequence[Figure]

    def table(self) -> str:
        """With its columns lined up, for a terminal."""
        rows = [HEADINGS] + [each.cells() for each in self.figures]
        widths = [max(map(len, column)) for column in zip(*rows)]
        rows.insert(1, ["-" * width for width in widths])
        return "\n".join(table_row(list(map(str.ljust, row, widths))) for row in rows)


def table_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def show(estimate: Estimate, unit: str = "") -> str:
    text = f"{number(estimate.value)} {unit}".rstrip()
    if estimate.interval:
        text += " ({} to {})".format(*map(number, estimate.interval))
    return text
