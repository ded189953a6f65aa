"""From all that the rules found to the few things worth reading."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from guestcast.monitoring.findings import Finding

# A part that is this much of its total's gap is the story. So is one that moved this much further.
DOMINANT = 0.75
STEEPER = 1.5
EXPLAINED = 0.5


def without_echoes(findings: Sequence[Finding], parts: pd.DataFrame) -> list[Finding]:
    """One shift shows at every level of a hierarchy. Keep the level at which it happened."""
    named = parts[parts.total.isin([finding.series for finding in findings])]
    under = {total: frozenset(leaves) for total, leaves in named.groupby("total").leaf}
    leaves = {finding: under.get(finding.series, frozenset([finding.series])) for finding in findings}

    def within(total: Finding) -> list[Finding]:
        # Of two series with the same leaves, the later name counts as the part.
        return [
            part
            for part in (findings if total.series in under else ())
            if part.topic == total.topic
            and leaves[part] <= leaves[total]
            and (
                leaves[part] != leaves[total]
                or part.series not in under
                or str(part.series) > str(total.series)
            )
        ]

    inside = {total: within(total) for total in findings}
    carried = {part for total in findings for part in inside[total] if _moves_with(part, total)}
    return [
        finding
        for finding in findings
        if finding not in carried
        and sum(_monthly_size(part) for part in inside[finding] if part not in carried)
        <= EXPLAINED * _monthly_size(finding)
    ]


def _moves_with(part: Finding, total: Finding) -> bool:
    return _monthly_size(part) < DOMINANT * _monthly_size(total) and _depth(part) < STEEPER * _depth(total)


def _size(finding: Finding) -> float:
    return finding.size or 0


def _monthly_size(finding: Finding) -> float:
    """Stretches differ in length, so it is their gaps per month that compare."""
    return _size(finding) / len(pd.period_range(finding.first_month, finding.last_month, freq="M"))


def _depth(finding: Finding) -> float:
    return _size(finding) / max(finding.expected or 0, finding.observed or 0, 1e-9)


def demoted(findings: Sequence[Finding], smallest: float = float("inf")) -> list[Finding]:
    """Warnings under this size become notices."""
    return [
        replace(finding, severity="info")
        if finding.severity == "warning" and _size(finding) < smallest
        else finding
        for finding in findings
    ]


def with_quiet_remainders(findings: Sequence[Finding], remainders: Collection[str]) -> list[Finding]:
    """A remainder moves with rounding, and whenever a publisher lists one more market.

    So what would be a warning is a notice, and what would be a notice is not worth one.
    """
    return [
        replace(finding, severity="info") if finding.series in remainders else finding
        for finding in findings
        if finding.series not in remainders or finding.severity != "info"
    ]


def capped(findings: Sequence[Finding], limit: int) -> list[Finding]:
    """Largest first, with only the first `limit` warnings left as such: more series must not mean a flood."""
    ranked = sorted(findings, key=lambda finding: -(finding.share or 0))
    warnings = [finding for finding in ranked if finding.severity == "warning"]
    others = [finding for finding in ranked if finding.severity != "warning"]
    return [*warnings[:limit], *demoted(warnings[limit:]), *others]
