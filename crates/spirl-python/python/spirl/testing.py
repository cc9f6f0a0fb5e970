"""Assertions for pytest and unittest."""

from collections.abc import Collection

from ._module import Module
from ._reports import Comparison, Report, Verdict

_USUAL = Comparison()


def assert_passes(report: Report, accept: Collection[Verdict] = ()) -> None:
    """Fails with the reason, unless the verdict is `same` or is accepted."""
    __tracebackhide__ = True
    if report.verdict != "same" and report.verdict not in accept:
        raise AssertionError(str(report))


def assert_same(
    first: Module, second: Module, accept: Collection[Verdict] = (), how: Comparison = _USUAL
) -> None:
    """Fails with the first difference and its launch, unless the modules mean the same."""
    __tracebackhide__ = True
    assert_passes(first.diff(second, how), accept)
