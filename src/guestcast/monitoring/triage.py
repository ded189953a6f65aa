"""Reduces the rules' findings to those worth reading: no duplicates, and small ones as notices."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from guestcast.monitoring.findings import Finding
from guestcast.monitoring.track import Track

# A part keeps its own finding if it makes up this share of its total's gap,
DOMINANT_SHARE = 0.75
# or if its relative gap is this many times its total's.
STEEPER_FACTOR = 1.5
# A total loses its finding once the parts that keep theirs explain more than this share of its gap.
EXPLAINED_SHARE = 0.5


def at_their_own_level(findings: Sequence[Finding], track: Track) -> list[Finding]:
    """Return one finding for a shift that shows at several levels: that of the level where it happened."""
    named = track.parts[track.parts.total.isin([finding.series for finding in findings])]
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
    gap = {finding: _monthly_size(finding, track) for finding in findings}
    carried = {
        part
        for total in findings
        for part in inside[total]
        if gap[part] < DOMINANT_SHARE * gap[total]
        and _relative_gap(part) < STEEPER_FACTOR * _relative_gap(total)
    }
    return [
        finding
        for finding in findings
        if finding not in carried
        and sum(gap[part] for part in inside[finding] if part not in carried)
        <= EXPLAINED_SHARE * gap[finding]
    ]


def _size(finding: Finding) -> float:
    return finding.size or 0


def _monthly_size(finding: Finding, track: Track) -> float:
    """The finding's gap per month, by which windows of different lengths compare."""
    months = len(pd.period_range(finding.first_month, finding.last_month, freq="M"))
    return _size(finding) / (months if track.meaning.kind == "flow" else 1)


def _relative_gap(finding: Finding) -> float:
    return _size(finding) / max(finding.expected or 0, finding.observed or 0, 1e-9)


def demoted(findings: Sequence[Finding], smallest: float = float("inf")) -> list[Finding]:
    """Return the findings, with warnings under the `smallest` size turned into notices."""
    return [
        replace(finding, severity="info")
        if finding.severity == "warning" and _size(finding) < smallest
        else finding
        for finding in findings
    ]


def once_per_series(findings: Sequence[Finding]) -> list[Finding]:
    """Where one series shifts in several measures, the first keeps its warning and the others get notices."""
    first: dict[tuple[str, str | None], Finding] = {}
    for finding in findings:
        if finding.severity != "info":
            first.setdefault((finding.topic, finding.series), finding)
    kept = set(first.values())
    return [finding if finding in kept else demoted([finding])[0] for finding in findings]


def with_quiet_remainders(findings: Sequence[Finding], remainders: Collection[str]) -> list[Finding]:
    """Turn warnings on computed remainders into notices, and drop notices on them.

    A remainder moves with rounding, and whenever a publisher lists one more market.
    """
    return [
        replace(finding, severity="info") if finding.series in remainders else finding
        for finding in findings
        if finding.series not in remainders or finding.severity != "info"
    ]


def capped(findings: Sequence[Finding], limit: int) -> list[Finding]:
    """Return the findings, largest first, with all but the first `limit` warnings turned into notices."""
    ranked = sorted(findings, key=lambda finding: -(finding.share or 0))
    warnings = [finding for finding in ranked if finding.severity == "warning"]
    others = [finding for finding in ranked if finding.severity != "warning"]
    return [*warnings[:limit], *demoted(warnings[limit:]), *others]
