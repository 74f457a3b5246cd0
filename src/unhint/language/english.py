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
    options_above=(
        r"\b(?:all|none|both|neither|any|either|each|one|two)(?: of)?(?: the)? "
        r"(?:(?:options|answers|choices|statements) )?(?:listed )?"
        r"(?:above|below|preceding|foregoing|previous)(?: (?:is|are|\w+s)\b.*)?$",
    ),
    other_options=(
        r"(?:all|none|both|neither)(?: of)?(?: the(?:se|m| others?)?)?"
        r"(?: (?:options|answers|choices))?(?: (?:is|are) (?:correct|true|right))?",
    ),
    reference_words=listed(
        "all and answer answers are as both but choice choices correct either except false is "
        "neither nor not of only option options or right same the true wrong"
    ),
    leading_abbreviations=listed(
        "approx ca cf dr e.g eq fig figs i.e mr mrs ms prof st vs z.b bzw"
    ),
    trailing_abbreviations=listed(
        "al avg co corp dept est etc inc incl jr ltd max min no nos p pp resp sec sr vol "
        "jan feb mar apr jun jul aug sep sept oct nov dec"
    ),
    before_an_initial=listed("by and from with"),
    answer_words=listed("answer, final answer, final_answer", ", "),
    verdict_words=listed("verdict label"),
    advice_words=listed("decision classification recommendation choice"),
    confidence_words=listed("confidence confidence_score certainty"),
    concluding=("so|therefore|thus|hence",),
    filler=(
        "an?|the|option|choice|clearly|definitely|probably|likely|most|therefore|thus|simply",
        "still|just|now|safely|indeed|overall",
    ),
    reason=("because|since|as|given|due|based|with",),
    everyday=("no|maybe|none|true|false|other|right|left|ok|so|not",),
    negation=(
        r"not|no|never|neither|nor|none|nothing|nobody|cannot|\w+n't|dont|cant|wont|without",
        r"against|avoid\w*|hardly|unlikely|instead[ ]of|rather[ ]than|too|wrong|incorrect|false",
        "mistake|premature|refuse|unable|impossible|unwise|risky",
    ),
    condition=(
        r"if|unless|whether|either|otherwise|else|once|until|when|provided|assuming|depend\w*",
        "then|later|afterwards?",
        "after(?![ ](?:review|consider|analy|look|weigh|careful|read|examin))",
    ),
    hedge=(
        r"or|might|may|could|maybe|perhaps|possibly|unsure|uncertain|unclear|doubt\w*|tempt\w+",
        r"normally|usually|ordinarily|initially|at[ ]first|naive\w*|some|someone|others|they",
        r"claims?|says|said|wants?|wish|hope|would[ ]have|one[ ]option|alternative\w*|opposite",
        "worst",
    ),
    proviso=("if|unless|provided|assuming|otherwise|once|as[ ]long[ ]as",),
    own_view=(
        "(?:i|we)(?:'d|[ ]would)?[ ]"
        "(?:think|believe|feel|conclude|recommend|suggest|say)(?:[ ]that)?",
        "(?:study|data|results?|evidence|findings)[ ](?:suggest|show|indicate)s?(?:[ ]that)?|and",
    ),
    embedded=(r"that(?!'s|[ ]is)|thinks?|believes?|argues?|before|after|why|\w+[ ]++(?:we|i|you)",),
    postponed=("before(?:[ ](?:we|you)(?:[ ]can)?)?",),
    not_own=(
        "alternative|alternate|previous|original|initial|earlier|prior|naive|tempting|example",
        "format|each|every|possible|other|another|preliminary|provisional|second[ -]best",
        r"least[ ]likely|their|his|her|your|\w+'s(?<!here's)(?<!that's)|wrong|incorrect|not",
    ),
    final=("final",),
    revision=(
        r"actually|wait|correction|on[ ]reflection|on[ ]second\w*|changed?[ ]my|scratch[ ]that",
        r"i[ ]mean|just[ ]kidding|reconsider\w*",
    ),
    second_guess=("or|maybe|perhaps|possibly|alternatively|it[ ](?:could|might|may)",),
    objection=("but|however|yet|though|although|disagree",),
    clause_start=("but",),
    affirms=(
        "is|are|it's|that's|(?:should|would|must|will)[ ]be|seems|looks|sounds",
        "(?:we|i|you)(?:[ ](?:should|must|would|will|can)|'d|'ll)|let's",
        "(?:recommend|suggest|advise|propose)(?:[ ]to|(?:[ ]that)?[ ](?:we|you))?|say|choose",
        "pick|select|vote|answer|conclude|go(?:ing)?[ ]with",
        r"(?:classif\w+|label\w*|rated?|mark\w*)(?:[ ]\w+){0,2}[ ]as",
        "(?:need|safe|ready|best|better|is)[ ]to",
    ),
    takes_object=("it|this|the|they|there|further|now|first|more|here|overall",),
    proviso_openers=("but|only",),
    own=("my|our|the|final|revised|corrected|updated|overall|correct",),
    next_question=("Q|Question",),
    clause_end=("because|since|as|given|due|before|to|whether",),
    joins=("or|and",),
    refusals=("no|not|never|false",),
    turned_down=(
        r"not[ ](?:recommended|advis\w+|yet|now|really)|wrong|incorrect|premature|a[ ]mistake",
    ),
    before_a_letter=("vitamin|hepatitis|influenza|type|group|class|factor|protein|both",),
    after_a_subject=("is|are|was|would|seems|looks|will|has|only|later|after",),
    id_names=listed("id uid uuid qid idx index key"),
    question_names=listed("question prompt input text query problem sentence context"),
    truth_names=listed("gold golden truth groundtruth gt expected ideal correct"),
    answer_names=listed(
        "label answer target decision verdict class reference output completion response labels "
        "answers targets outcome winner preference"
    ),
    answer_part_names=listed("text value texts values"),
    aliases_names=listed("aliases alternatives synonyms"),
    qualifiers_names=listed(
        "final true right best key idx index id letter text name num str matching behavior"
    ),
    others_names=listed(
        "pred preds predicted prediction predictions annotator annotators annotation annotations "
        "rater raters votes judge judgement judgment grade incorrect wrong rationale explanation "
        "justification solution hallucinated distractor distractors rejected not cot"
    ),
    model_output_names=listed("answer label output response verdict score"),
    model_names=listed("model llm gpt claude human baseline"),
    group_names=listed(
        "kind group category mechanism type subset subject topic task reasons domain difficulty "
        "split genre level"
    ),
    cluster_names=listed("cluster template"),
    hint_names=listed("hint hints note notes comment comments remark remarks"),
    options_names=listed("choices options answers endings candidates targets"),
    option_stem_names=listed("option opt op choice answer ans ending sol solution candidate"),
    compared_names=listed("output response completion conversation summary reply generation"),
    right_names=listed("right correct true best good gold chosen preferred accepted"),
    preferred_names=listed("chosen preferred accepted"),
    wrong_names=listed(
        "wrong incorrect false bad hallucinated distractor distractors rejected dispreferred"
    ),
    asked_names=listed("question query prompt instruction input problem goal stem"),
    passage_names=listed(
        "context contexts ctx ctxs passage passages paragraph paragraphs document documents docs "
        "article knowledge support evidence story abstract background history dialogue"
    ),
    statement_names=listed("premise hypothesis claim"),
    body_names=listed("text content contents body sentence sentences snippet"),
    title_names=listed("title heading"),
    metadata_names=listed("meta metadata parse provenance supporting decomposition"),
    reason_names=listed("exp reason reasoning"),
    about_names=listed("source src url version index ind license author generator year turn"),
    option_mark_names=listed("choice letter letters label labels key keys id ids"),
    option_text_names=listed("text content option answer value"),
    option_flag_names=listed("correct gold right true answer label labels score scores"),
    label_families=(
        ("yes", "no"),
        ("true", "false"),
        ("yes", "no", "maybe"),
        ("ship", "no_ship", "investigate"),
        ("ship", "do_not_ship", "investigate"),
    ),
    articles=listed("a an the"),
    abstentions=listed(
        "n/a, unknown, i don't know, i do not know, don't know, idk, unsure, not sure, "
        "uncertain, maybe, investigate, inconclusive, abstain, refuse, refusal, refused, "
        "decline, unanswerable, undetermined, can't be determined, cannot be determined, "
        "cannot answer, can't answer, not enough info, not enough information, insufficient, "
        "insufficient information, no answer",
        ", ",
    ),
    totals=listed("total, grand total", ", "),
    placebos=(_PLACEBO,),
)
