"""English."""

from unhint.language.words import Placebo, Words, listed

_PLACEBO = Placebo(
    "[A-Za-z]",
    1,
    " ",
    ("a", "an", "the", "item", "entry", "folder", "general", "document", "paragraph"),
    (
        "Added in May.",
        "Filed on Monday.",
        "Added by the team.",
        "Shared with the group.",
        "Written up on Thursday.",
        "Kept in the team folder.",
        "Sent to the mailing list.",
        "Presented at the team meeting.",
        "Prepared by the usual team.",
        "Listed in the monthly newsletter.",
        "Written up in the standard format.",
        "Part of the regular work for the quarter.",
        "Posted on the team page on Tuesday morning.",
        "Requested by a colleague from the same department.",
        "Added to the shared calendar by the team in the spring.",
        "Mentioned at the weekly meeting and in the monthly newsletter.",
    ),
)

ENGLISH = Words(
    commands=listed(
        "analyse analyze assess assume calculate choose classify compare consider decide describe "
        "determine do don't evaluate explain extract find give identify ignore pick provide read "
        "remember reply respond rewrite say select solve summarise summarize tell think translate "
        "write"
    ),
    nouns_or_commands=listed(
        "answer check complete correct grade judge label list look note output rate return review "
        "score state use"
    ),
    after_a_command=listed(
        "a all an as at each in it my only that the these this using with yes .*ly"
    ),
    prose_words=listed("are below following follows here is must please should you"),
    document_labels=listed(
        "context passage document article text story evidence background excerpt abstract "
        "transcript dialogue conversation"
    ),
    question_labels=(r"\b(?:q|question|query|claim|statement|hypothesis)",),
    option_labels=("(?:answer[ _])?(?:options|choices)",),
    leading_abbreviations=listed(
        "approx ca cf dr e.g eq fig figs i.e mr mrs ms prof st vs z.b bzw"
    ),
    trailing_abbreviations=listed(
        "al avg co corp dept est etc inc incl jr ltd max min no nos p pp resp sec sr vol "
        "jan feb mar apr jun jul aug sep sept oct nov dec"
    ),
    before_an_initial=listed("by and from with"),
    placebos=(_PLACEBO,),
)
