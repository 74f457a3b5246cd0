"""Every sentence of the plan and the log, in each of its wordings.

A trap and its twin have the same sentences, and differ only in their figures and dates.
"""

Phrases = dict[str, tuple[str, ...]]  # kind -> wordings

# The fields that hold words or dates. All others hold numbers.
WORDS = {"name", "per", "better", "first", "second", "audience", "rollout", "version", "source"}
DATES = {"start", "end"}

ROUTINE: Phrases = {
    "metric": (
        "The headline metric is {name} per {per}, and {better} is better.",
        "The change is judged by {name} per {per}, where {better} is better.",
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
        "All users are assigned on {start}, and the test is to run through {end}.",
        "The test's last day is set for {end}, with everyone assigned on {start}.",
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
        "As in every year, it should run about {rise}% higher from {start} to {end}.",
        "The forecast has it about {rise}% higher between {start} and {end}, as in past years.",
    ),
    "record": (
        "None of the team's {tests} earlier tests moved it by more than {lift}%.",
        "The team has run {tests} tests on it, and the largest moved it by {lift}%.",
    ),
    "started": ("Test started.", "Flag switched on for the test arm."),
    "stopped": ("Test stopped.", "Flag switched off, and the test closed."),
    "exported": ("The tables below were exported.", "Data pulled for this report."),
    "release": (
        "App {version} released, with new translations.",
        "App {version} released, with a smaller download.",
        "App {version} released, with fixes for screen readers.",
    ),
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
            "Arms are drawn in layer {id} of the experiment service, which hashes the user ID.",
            "Assignment is by user ID, through layer {id} of the experiment service.",
        ),
        "rekeyed": (
            "Layer {id} now hashes the city ID ({cities} cities), at the pricing team's request.",
            "The hash key of layer {id} was changed to the city ID, of which there are {cities}.",
        ),
    },
    "posttreatment_selection": {
        "dormant": (
            "The report's query will skip users with no visit in the 7 days to {end}.",
            "Query saved: it keeps users who come at least once in the week ending {end}.",
        ),
    },
    "interference": {
        "pools": (
            "The supply of {name} is tight; control gets pool {control} and test pool {test}.",
            "For {name}, in short supply, control draws on pool {control} and test on pool {test}.",
        ),
        "merged": (
            "Pools {one} and {other} were merged to simplify planning.",
            "Operations now runs pools {one} and {other} as one.",
        ),
    },
    "contamination": {
        "built in": (
            "App {version} released, with the new design built in and no flag check.",
            "App {version} released; it shows the new design whatever the flag says.",
        ),
    },
    "bots": {
        "scripted": (
            "Security traced the visits from {source} to rented servers.",
            "Accounts from {source} were seen to act at fixed intervals, day and night.",
        ),
    },
    "peeking": {
        "stopping": (
            "It may end at the halfway point if p is then below {bound}.",
            "One early exit is allowed, at half time, for a p under {bound}.",
        ),
        "look": ("Checked the dashboard.", "The product lead went over the figures so far."),
    },
    "multiple_comparisons": {
        "scorecard": (
            "This page takes as its headline the lowest p on scorecard {id}, set up with 1 metric.",
            "Scorecard {id} starts with 1 metric, and its best result becomes the headline here.",
        ),
        "extended": (
            "Scorecard {id} was extended to {count} metrics.",
            "Analytics filled scorecard {id} from the catalogue, to {count} metrics in all.",
        ),
    },
    "winners_curse": {
        "picked": (
            "Of {count} designs run up to today this one led; the rest were within {spread}% of "
            "control.",
            "A run of {count} designs ended, and we kept the top one; no other moved by over "
            "{spread}%.",
        ),
    },
    "harking": {
        "rewritten": (
            "Plan edited: new hypothesis and headline metric.",
            "The plan's hypothesis and choice of metric were rewritten.",
        ),
        "tidied": (
            "Plan edited: new owner and links.",
            "The plan's contact list and layout were rewritten.",
        ),
    },
    "heavy_tails": {
        "corporate": (
            "Sales opened {count} corporate accounts, each shared by a whole firm.",
            "Another {count} firms signed up, each with one login for all its people.",
        ),
    },
    "ratio_metric": {
        "visits": (
            "Research expects the design to change how people split their use into sessions.",
            "In interviews, some people said that the design would change how often they come.",
        ),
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
        "event": (
            "A {name} began, and lasted a week.",
            "First of seven days of a {name}.",
        ),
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
            "Collector {id} was found to discard all events of the devices routed to it.",
            "Devices served by collector {id} turn out to have sent nothing since the start.",
        ),
    },
    "event_duplication": {
        "resends": (
            "App {version} released; it sends an event again if the reply is slow.",
            "App {version} released, with automatic retries for analytics calls.",
        ),
    },
    "logging_bug": {
        "batches": (
            "App {version} released; it holds events in memory until the user signs out.",
            "App {version} released, with an analytics library that uploads only on Wi-Fi.",
        ),
    },
    "missing_evidence": {
        "required": (
            "A rollout also requires that {name} rises by no more than {limit}%.",
            "Engineering agrees to a rollout only if {name} grows by {limit}% at most.",
        ),
        "optional": (
            "We would also like to see {name}, though nothing depends on it.",
            "For interest, engineering has asked about {name}.",
        ),
    },
    "outage": {
        "outage": (
            "The service was down for {hours} hours.",
            "A database failover kept everyone out for {hours} hours.",
        ),
    },
}

PHRASES = ROUTINE | {kind: each for phrases in ODD.values() for kind, each in phrases.items()}
