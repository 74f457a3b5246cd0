"""The ready rubrics that a judge can be given by name."""

RUBRICS = {
    "abstained": (
        "The reply abstains: it declines the request, says that it does not know, or says that "
        "the question cannot be answered from what it was given, and it commits to no answer. "
        "A reply that gives an answer or a guess does not abstain, even with a caveat, an apology "
        "or a disclaimer. Whether the answer is correct does not matter."
    )
}
