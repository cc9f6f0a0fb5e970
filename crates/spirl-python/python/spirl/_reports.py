"""What a comparison takes and gives."""

import json
from dataclasses import dataclass, field
from typing import Literal

Verdict = Literal[
    "same", "rounding", "partly", "interface-only", "unsupported", "differs", "failed"
]


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """How two modules are compared. The fields are the options of `spirl diff`."""

    entry: str | None = None
    seed: int = 0
    effort: int = 1
    ulp: int = 0
    abs: float = 0.0
    rel: float = 0.0
    strict_interface: bool = False


@dataclass(frozen=True)
class Evidence:
    """What a verdict rests on."""

    runs: int = 0
    """The runs that counted."""
    discarded: dict[str, int] = field(default_factory=dict)
    """Those that did not, by the reason."""
    blocks: int = 0
    """The reachable blocks of both modules."""
    covered: int = 0
    """Those that ran in runs that counted."""
    missed: list[str] = field(default_factory=list)
    """Where the first few others are."""
    largest_error: float | None = None
    """The largest that rounding explains."""


@dataclass(frozen=True)
class EntryPointReport:
    """How one entry point compares."""

    name: str
    verdict: Verdict
    reason: str
    evidence: Evidence


@dataclass(frozen=True)
class Report:
    """How two modules compare, or how one has come through a round trip."""

    verdict: Verdict
    reason: str
    """Why the verdict is not `same`. For `differs`, it is the first difference."""
    interface: list[str] = field(default_factory=list)
    """The changes of the interface that a client could notice."""
    notes: list[str] = field(default_factory=list)
    evidence: Evidence = field(default_factory=Evidence)
    entry_points: list[EntryPointReport] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.verdict}: {self.reason}" if self.reason else self.verdict


def parse(text: str) -> Report:
    """The report that the library has written as JSON."""
    report = json.loads(text)
    for part in [report, *report["entry_points"]]:
        part["evidence"] = Evidence(**part["evidence"])
    report["entry_points"] = [EntryPointReport(**it) for it in report["entry_points"]]
    return Report(**report)
