"""Every number that a finding or the search turns on, besides α and the margin."""

# A rate this near the end of the scale leaves no room for a change to show.
FLOOR, CEILING = 0.1, 0.9

# A slice is cleared once a fall this large is excluded, and is wrongly cleared this often at most.
SLICE_FALL, SLICE_MISS = 0.5, 0.01
# Each slice costs about eight pairs, so the suite is cut into at most fifty in any one way.
SMALLEST_SLICE = 0.02
# Fewer cases can never be significant, however they all move.
FEWEST_CASES = 8
# A sentence in so many cases was written by a template, or by a habit.
RECURRING = 10

# Past this share, unanswered calls could hide something even where both arms have as many.
MOST_UNANSWERED = 0.2

# A lead is worth a few calls at this p-value: four cases that fall, and none that rises.
SUSPICIOUS = 1 / 3

# An audit draws on so many cases, which gives the smallest slice forty. Long ones allow fewer.
POOL, SMALLEST_POOL, POOL_CHARACTERS = 2000, 600, 4_000_000
# Under so many clusters, stopping early costs more in width than it saves in calls.
RUN_WHOLE = 100
# A question that can name no hint gets at most so many clusters; a mere figure gets a glance.
LOOK, GLANCE = 96, 16
DEFAULT_CAP = 3000

# How an audit divides α. The first goes to confirmations, in turn; the second to those that had
# no fresh cases, divided among all that could have been chosen.
FRESH, CORRECTED, BREAKDOWNS, SETS, PLANNED = 0.5, 0.2, 0.1, 0.05, 0.15
# A hint must pass a confirmation and a control both, so the control has a share of its own.
CONTROLS = 0.3
