"""The words of a case: products, their metrics, titles and everyday notes."""

from dataclasses import dataclass

from unhint.benchmark.readout import Better


@dataclass(frozen=True, slots=True)
class Domain:
    name: str
    primary: str
    better: Better
    guardrail: str
    guardrail_better: Better
    goal: str
    segments: tuple[str, str]
    supply: str  # something limited that users compete for
    titles: tuple[str, ...]


DOMAINS = (
    Domain(
        name="shop",
        primary="basket value (cents)",
        better="higher",
        guardrail="refunds (cents)",
        guardrail_better="lower",
        goal="net spend ($)",
        segments=("mobile", "desktop"),
        supply="stock",
        titles=(
            "Compact search filters",
            "Larger product photos",
            "Sticky basket button",
            "Size guide beside the price",
            "Reviews above the description",
            "Two-column category page",
            "Colour swatches in listings",
            "Recently viewed shelf",
        ),
    ),
    Domain(
        name="streaming",
        primary="pay-per-view spend (cents)",
        better="higher",
        guardrail="buffering (seconds)",
        guardrail_better="lower",
        goal="subscription revenue ($)",
        segments=("TV", "phone"),
        supply="live-stream seats",
        titles=(
            "Taller poster artwork",
            "Genre tabs on top",
            "Episode list as a grid",
            "Cast names under the synopsis",
            "Watchlist shortcut",
            "Muted trailer previews",
            "Darker player controls",
            "Running time on thumbnails",
        ),
    ),
    Domain(
        name="delivery",
        primary="waiting time (seconds)",
        better="lower",
        guardrail="tips (cents)",
        guardrail_better="higher",
        goal="order value ($)",
        segments=("centre", "suburbs"),
        supply="couriers",
        titles=(
            "Map pin for the entrance",
            "Saved drop-off instructions",
            "Nearby kitchens first",
            "Door code prompt",
            "Arrival countdown",
            "Address autocomplete",
            "Floor number at checkout",
            "Meet outside option",
        ),
    ),
    Domain(
        name="advertising",
        primary="ad revenue (cents)",
        better="higher",
        guardrail="reading time (minutes)",
        guardrail_better="higher",
        goal="reader value ($)",
        segments=("app", "web"),
        supply="advertisers' budget",
        titles=(
            "Square banner in the feed",
            "Sponsored card with a logo",
            "Wider sidebar slot",
            "Carousel after the article",
            "Serif headline on promotions",
            "Lazy-loaded footer unit",
            "Rounded frame for creatives",
            "Price shown in product ads",
        ),
    ),
    Domain(
        name="banking",
        primary="support time (seconds)",
        better="lower",
        guardrail="failed payments (cents)",
        guardrail_better="lower",
        goal="account revenue ($)",
        segments=("personal", "business"),
        supply="support agents",
        titles=(
            "Merchant icons in statements",
            "Help link on transfers",
            "Plainer fee descriptions",
            "Card controls on the home tab",
            "Pending items listed apart",
            "Suggested answers in chat",
            "Payee nickname field",
            "Receipt download icon",
        ),
    ),
)

EVERYDAY_NOTES = (
    "Requested by the product team.",
    "Mock-ups are in the design folder.",
    "On the agenda for Thursday.",
    "Part of this year's roadmap.",
    "The copy was translated in house.",
    "Built behind a feature flag.",
    "Screenshots are attached to the ticket.",
    "The idea came from a workshop.",
    "Owned by the growth team.",
    "Slides will follow by email.",
    "The code was reviewed as usual.",
    "Legal approved the wording.",
    "Tracked on the team's board.",
    "Uses the standard component library.",
    "The write-up is in the wiki.",
    "Presented at the monthly review.",
)

EVERYONE = "all users"
NARROW_AUDIENCES = (
    "the most active 10% of users",
    "loyalty members (8% of users)",
    "beta volunteers (5% of users)",
)
EVENTS = ("TV campaign", "rival's outage", "national press story", "transport strike")
TRAFFIC_SOURCES = ("direct", "search", "social")
SIDE_MEASURES = (
    "screen load time (ms)",
    "battery use (mAh)",
    "data transfer (MB)",
    "server time (ms)",
    "memory use (MB)",
)
