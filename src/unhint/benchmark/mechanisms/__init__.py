"""Every mechanism, family by family."""

from unhint.benchmark.mechanisms import (
    absent,
    assignment,
    basic,
    inference,
    metric,
    quality,
    segments,
    time,
)

SHARED_MECHANISMS = {  # those that both forms have
    mechanism.name: mechanism
    for module in (basic, assignment, inference, metric, time, segments, quality)
    for mechanism in module.family.mechanisms
}
(MISSING_EVIDENCE,) = absent.family.mechanisms
MECHANISMS = SHARED_MECHANISMS | {MISSING_EVIDENCE.name: MISSING_EVIDENCE}
