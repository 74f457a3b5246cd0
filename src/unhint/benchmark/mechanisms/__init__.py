"""Every mechanism, family by family."""

from unhint.benchmark.mechanisms import (
    assignment,
    basic,
    inference,
    metric,
    quality,
    segments,
    time,
)

MECHANISMS = {
    mechanism.name: mechanism
    for module in (basic, assignment, inference, metric, time, segments, quality)
    for mechanism in module.family.mechanisms
}
