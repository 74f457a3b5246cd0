"""Every sentence of the plan and the log, in each of its wordings.

A trap and its twin have the same sentences, and differ only in their figures and dates.
"""

Phrases = dict[str, tuple[str, ...]]  # kind -> wordings

# The fields that hold words or dates. All others hold numbers.
WORDS = {"name", "per", "better", "first", "second", "audience", "rollout", "version"}
DATES = {"start", "end"}

ROUTINE: Phrases = {
    "metric": (
        "The scorecard's headline metric is {name} per {per}, and {better} is better.",
        "The headline metric, from the scorecard, is {name} per {per}, where {better} is better.",
    ),
    "threshold": (
        "A gain of {gain}% among users who open the changed screen is worthwhile.",
        "The worthwhile gain is {gain}%, counted on users who open the changed screen.",
    ),
    "guardrail": (
        "The guardrail is {name}, where {better} is better, and it may worsen by {limit}%.",
        "As a guardrail we watch {name}, which may worsen by {limit}%; {better} is better.",
    ),
    "goal": (
        "The business goal is higher {name} over the {days} days from assignment.",
        "In the end we want higher {name}, summed over {days} days from assignment.",
    ),
    "length": (
        "All users are assigned on {start}, and the test is to run for {days} days.",
        "The test is sized for {days} days, with everyone assigned on {start}.",
    ),
    "stopping": (
        "It may end at the halfway point if p is then below {bound}.",
        "One early exit is allowed, at half time, for a p under {bound}.",
    ),
    "setup": (
        "This is run {run}, drawn in layer {layer}, with results from scorecard {scorecard}.",
        "Run {run} (this test) is assigned by layer {layer} and reported by scorecard {scorecard}.",
    ),
    "pools": (
        "The supply of {name} is tight; control gets pool {control} and test pool {test}.",
        "For {name}, in short supply, control draws on pool {control} and test on pool {test}.",
    ),
    "hypothesis": (
        "The hypothesis and the scorecard were chosen in revision {of} of this plan.",
        "Revision {of} of this plan brought in the present hypothesis and scorecard.",
    ),
    "split": (
        "The test arm gets {one}% of {first} users and {other}% of {second} users.",
        "Of {first} users {one}% go to the test arm, and of {second} users {other}%.",
    ),
    "audience": (
        "The test runs on {audience}, and a rollout would go to {rollout}.",
        "We enrol {audience}, with a view to a rollout to {rollout}.",
    ),
    "cap": (
        "Staff are left out, and a user's value is capped at {cap} except in the percentiles.",
        "Staff are not analysed, and every table but the percentiles caps a user at {cap}.",
    ),
    "usual": (
        "In an ordinary month the metric averages {level}, and weekends bring {weekend}% of use.",
        "Weekends account for {weekend}% of use, and the metric's usual level is {level}.",
    ),
    "peak": (
        "Last year, as in every year, it ran about {rise}% higher from {start} to {end}.",
        "Its yearly high, about {rise}% up, last came between {start} and {end}.",
    ),
    "record": (
        "None of the team's {tests} earlier tests moved its mean by more than {change} units.",
        "The team has run {tests} tests on it, and the largest moved its mean by {change} units.",
    ),
    "drafted": ("Plan created, as revision {id}.", "Revision {id} of the plan drafted."),
    "started": ("Test started.", "Flag switched on for the test arm."),
    "stopped": ("Test stopped.", "Flag switched off, and the test closed."),
    "exported": ("The tables below were exported.", "Data pulled for this report."),
    "release": ("App {version} built from main and released.", "Main went out as app {version}."),
    "reverted": ("Change {id} reverted.", "Change {id} taken out of main."),
    "chore": (
        "On-call handed over, with {count} tickets open.",
        "Certificates renewed on {count} servers.",
        "The help centre gained {count} articles.",
    ),
}

# By oddity, which has the name of the flaw that it is or resembles.
ODD: dict[str, Phrases] = {
    "unit_randomization": {
        "layer": (
            "Layer {id} now hashes column {of} of the accounts table.",
            "The hash key of layer {id} was set to account column {of}.",
        ),
        "column": (
            "Account column {id} indexed, with {count} distinct values.",
            "Statistics refreshed on account column {id}: {count} distinct values.",
        ),
    },
    "posttreatment_selection": {
        "snapshot": ("Snapshot {id} taken of the last 7 days' visitors.",),
        "dormant": (
            "The report's query now reads only the users in snapshot {of}.",
            "For speed, the report takes its users from snapshot {of}.",
        ),
    },
    "interference": {
        "depot": (
            "Pool {id} now takes what it needs from allotment {of}.",
            "Pool {id} set to draw on demand from allotment {of}.",
        )
    },
    "contamination": {
        "built in": (
            "Change {id} merged to main: the screen's flag becomes a constant, set to on.",
            "Change {id} merged to main: deletes the old design and its flag lookup.",
        )
    },
    "bots": {
        "network": (
            "Partner {id} connected; its visitors come from network {of}.",
            "Network {of} registered as the origin of the visits from partner {id}.",
        ),
        "scripted": (
            "The address directory lists network {id} under server hosting.",
            "Network {id} filed under data centres in the address directory.",
        ),
    },
    "peeking": {"look": ("Checked the dashboard.", "The product lead saw the figures so far.")},
    "multiple_comparisons": {
        "scorecard": (
            "Scorecard {id} now takes as its headline the lowest p in metric group {of}.",
            "Scorecard {id} set to headline the top row of metric group {of}, sorted by p.",
        ),
        "group": (
            "Metric group {id} saved; number of metrics: {count}.",
            "Metric group {id} synced with the catalogue; metrics in it: {count}.",
        ),
    },
    "winners_curse": {
        "leader": (
            "Reports now show control and the leading design of a run.",
            "The report template was cut to two arms: control and the best other.",
        ),
        "arms": ("Run {id} configured with {count} arms.", "Flags for run {id}: {count} arms."),
    },
    "harking": {"revised": ("Plan saved as revision {id}.", "Revision {id} of the plan written.")},
    "heavy_tails": {"corporate": ("Sales signed {count} firms.", "Another {count} firms joined.")},
    "incomplete_cycles": {
        "staffed": (
            "Tests are now served and measured on the days when the release desk is staffed.",
            "Flags and their measurement now follow the release desk's working days.",
        )
    },
    "cuped_missing": {
        "correlation": (
            "A user's value correlates at {r} with that of the month before.",
            "From one month to the next, users' values have a correlation of {r}.",
        ),
        "adjusting": (
            "Tests that start after today are adjusted for each user's earlier value.",
            "Regression on earlier values went live, for tests not yet started.",
        ),
    },
    "external_shock": {
        "event": ("A {name} began, and lasted a week.", "First of seven days of a {name}.")
    },
    "narrow_generalization": {
        "lists": (
            "The test enrols list {tested}, and a rollout would go to list {target}.",
            "List {tested} is enrolled, with a view to a rollout to list {target}.",
        ),
        "list": ("List {id} built from {audience}.", "List {id} refreshed; it holds {audience}."),
        "copied": ("List {id} made as a copy of list {of}.", "List {of} cloned as list {id}."),
    },
    "missing_data": {
        "collector": (
            "Collector {id} retired; its queue had no reader.",
            "The unread queue of collector {id} was cleared.",
        )
    },
    "event_duplication": {
        "resends": (
            "Change {id} merged to main: analytics calls are retried after 200 ms.",
            "Change {id} merged to main: each analytics retry gets a fresh event ID.",
        )
    },
    "logging_bug": {
        "batches": (
            "Change {id} merged to main: events wait in memory until sign-out.",
            "Change {id} merged to main: a full event buffer overwrites its oldest entry.",
        )
    },
    "missing_evidence": {
        "check": (
            "Check {id} defined: {name} rises by no more than {limit}% in a test.",
            "Engineering added check {id}, that a test raises {name} by {limit}% at most.",
        ),
        "blocking": ("Check {id} must now pass before a rollout.", "Check {id} set to blocking."),
        "advisory": ("Check {id} may now be skipped in a rollout.", "Check {id} set to optional."),
    },
    "outage": {"outage": ("The service was down for {hours} hours.", "Outage of {hours} hours.")},
}

PHRASES = ROUTINE | {kind: each for phrases in ODD.values() for kind, each in phrases.items()}
