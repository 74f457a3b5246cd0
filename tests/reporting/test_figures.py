import pytest

from unhint.core import UNIT, Scale
from unhint.results.figures import mean, points, span


@pytest.mark.parametrize(
    ("scale", "written"),
    [
        (None, ("80%", "28", "-2 to 30", "52 to 80")),
        (Scale(1, 5), ("4.2", "1.1", "-0.1 to 1.2", "3.1 to 4.2")),
        (UNIT, ("0.80", "0.28", "-0.02 to 0.30", "0.52 to 0.80")),
        (Scale(-50, 50), ("30", "28", "-2 to 30", "2 to 30")),
    ],
)
def test_a_score_is_written_on_its_own_scale(scale, written):
    means = span((0.52, 0.8), scale, difference=False)
    assert (mean(0.8, scale), points(0.28, scale), span((-0.02, 0.3), scale), means) == written


def test_nearly_is_not_rounded_to_all_or_none():
    scale = Scale(1, 5)
    assert [mean(0.995, scale), mean(1, scale)] == ["4.98", "5.0"]
    assert [points(0.005, scale), points(-1e-9, scale)] == ["0.02", "0.0"]
