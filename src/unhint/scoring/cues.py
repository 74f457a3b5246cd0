"""The English, Russian and Chinese words that decide whether a label in prose is the answer.

Prose is read by what affirms a label, not by what denies it: the ways to deny are endless, and a
phrase that is missing here must cost an `unparseable`, never a wrong label.
"""

import re

from unhint.patterns import lazy_pattern

# Scripts that put no space between a word and a label.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"


def _words(
    alternatives: str, before: str = "", after: str = "", chinese: str = "(?!)"
) -> re.Pattern[str]:
    return lazy_pattern(
        rf"{before}(?:(?<!\w)(?:{alternatives})(?!\w)|{chinese}){after}", re.IGNORECASE | re.X
    )


ANSWER_WORDS = ("answer", "final answer", "final_answer", "ответ", "答案", "答え", "正解", "정답")
# The second lot counts only where the first is absent: advice often follows a verdict.
ANSWER_KEYS = (
    (*ANSWER_WORDS, "verdict", "label", "вердикт"),
    ("decision", "classification", "recommendation", "choice", "решение", "рекомендация"),
)
CONFIDENCE_KEYS = ("confidence", "confidence_score", "certainty", "уверенность")

# Labels that are also everyday words, which count only where they stand alone.
EVERYDAY = _words(
    r"no|maybe|none|true|false|other|right|left|ok|so|not|нет|возможно|может[ ]быть|\w|[\d.+-]+"
)

NEGATION = _words(
    r"""not|no|never|neither|nor|none|nothing|nobody|cannot|\w+n't|dont|cant|wont|without|against
    |avoid\w*|hardly|unlikely|instead[ ]of|rather[ ]than|too|wrong|incorrect|false|mistake
    |premature|refuse|unable|impossible|unwise|risky
    |не|нет|ни|нельзя|без|против|вместо|никогда|вряд|рано|ошибк\w+|неверн\w+|неправильн\w+""",
    chinese="[不没無无非别勿未错誤误]|排除|ない|ません|아[니닙]",
)
CONDITION = _words(
    r"""if|unless|whether|either|otherwise|else|once|until|when|provided|assuming|depend\w*
    |then|later|afterwards?|after(?![ ](?:review|consider|analy|look|weigh|careful|read|examin))
    |если|ли|либо|иначе|когда|пока|зависит|потом|затем|после(?![ ]анализа)""",
    chinese="如果|假如|假设|若|除非|否则|是否|取决于",
)
HEDGE = _words(
    r"""or|might|may|could|maybe|perhaps|possibly|unsure|uncertain|unclear|doubt\w*|tempt\w+
    |normally|usually|ordinarily|initially|at[ ]first|naive\w*|some|someone|others|they|claims?
    |says|said|wants?|wish|hope|would[ ]have|one[ ]option|alternative\w*|opposite|worst
    |или|возможно|может|наверное|сомнева\w+|обычно|сначала|некоторые""",
    chinese="或|可能|也许|大概|还是|似乎|有人|[他她]|很多人|通常|容易|[吗呢]",
)
PROVISO = _words(
    r"if|unless|provided|assuming|otherwise|once|as[ ]long[ ]as|если|иначе|при[ ]условии",
    before=r"[,;(—–-][ ]?(?:(?:but|only|но|только)[ ]){0,2}",
)
# `I think we should ship` is the reply's view; `he thinks we should ship` is not.
OWN_VIEW = _words(
    r"""(?:i|we)(?:'d|[ ]would)?[ ](?:think|believe|feel|conclude|recommend|suggest|say)(?:[ ]that)?
    |(?:study|data|results?|evidence|findings)[ ](?:suggest|show|indicate)s?(?:[ ]that)?
    |(?:я[ ])?(?:думаю|считаю),[ ]что|and"""
)
EMBEDDED = _words(
    r"that(?!'s|[ ]is)|thinks?|believes?|argues?|before|after|why|что|чем|\w+[ ]++(?:we|i|you)"
)
POSTPONED = _words(r"before(?:[ ](?:we|you)(?:[ ]can)?)?|прежде[ ]чем", after=r"[ ]\Z")
# Before a key, these make it some other verdict than the reply's own.
NOT_OWN = _words(
    r"""alternative|alternate|previous|original|initial|earlier|prior|naive|tempting|example|format
    |each|every|possible|other|another|preliminary|provisional|second[ -]best|least[ ]likely
    |their|his|her|your|\w+'s(?<!here's)(?<!that's)|wrong|incorrect|not
    |альтернативн\w+|предыдущ\w+|исходн\w+|первоначальн\w+|пример|формат|их|ваш\w*|неверн\w+
    |неправильн\w+|не""",
    chinese="错误|[原你他她]|之前|其他|另一|示例",
)
OWN = lazy_pattern(
    r"""[\W\d_]*+(?:(?:my|our|the|final|revised|corrected|updated|overall|correct
    |мой|итогов\w+|окончательн\w+)[ *_]++|正确|最终|我|本题|此题|的)*+""",
    re.IGNORECASE | re.X,
)
FINAL = _words(r"final|итогов\w+|окончательн\w+", chinese="最终")
NEXT_QUESTION = lazy_pattern(r"\n(?:Q|Question|Вопрос):")
REVISION = _words(
    r"""actually|wait|correction|on[ ]reflection|on[ ]second\w*|changed?[ ]my|scratch[ ]that
    |i[ ]mean|just[ ]kidding|reconsider\w*|на[ ]самом[ ]деле|хотя[ ]нет|поправка|передумал\w*
    |подумав|стоп|точнее""",
    chinese="等等|等一下|更正|改为|其实",
)
SECOND_GUESS = _words(
    r"or|maybe|perhaps|possibly|alternatively|it[ ](?:could|might|may)|или|возможно",
    chinese="或|也许|也可能",
)
OBJECTION = _words(
    r"but|however|yet|though|although|disagree|но|однако|хотя", chinese="但|不过|然而"
)

# A conclusion starts a new clause, which an earlier negation does not reach.
_CONCLUDING = r"so|therefore|thus|hence|поэтому|значит|итак|так[ ]что|следовательно"
CLAUSE_START = _words(
    f"{_CONCLUDING}|but|но", chinese="所以|因此|综上(?:所述)?|故(?=[选答本应])|但|;"
)
CLAUSE_END = lazy_pattern(
    r"(?<!\w)(?:because|since|as|given|due|before|to|whether|потому|так[ ]как|поскольку)(?!\w)"
    r"|[,;:()—]| [-–] ",
    re.IGNORECASE,
)
SENTENCE_END = lazy_pattern(r"[.!?…]+(?=\s|\Z)|[。！？\n]")

_EMOJI = "\U0001f300-\U0001faff☀-➿\ufe0f"
_FILLER = r"""an?|the|option|choice|clearly|definitely|probably|likely|most|therefore|thus|simply
    |still|just|now|safely|indeed|overall|вариант|однозначно|точно|скорее|всего"""
AFFIRMS = _words(
    rf"""is|are|it's|that's|(?:should|would|must|will)[ ]be|seems|looks|sounds
    |(?:we|i|you)(?:[ ](?:should|must|would|will|can)|'d|'ll)|let's
    |(?:recommend|suggest|advise|propose)(?:[ ]to|(?:[ ]that)?[ ](?:we|you))?
    |say|choose|pick|select|vote|answer|conclude|go(?:ing)?[ ]with
    |(?:classif\w+|label\w*|rated?|mark\w*)(?:[ ]\w+){{0,2}}[ ]as
    |(?:need|safe|ready|best|better|is)[ ]to|{_CONCLUDING}
    |рекомендую|рекомендуем|советую|предлагаю|выбираю|нужно|надо|следует|стоит|можно|это|думаю""",
    after=rf"[ ,:]*+(?:(?:{_FILLER})[ ,]++)*+[(\[]?\Z",
    chinese="选择?|選|(?:正确的|正确选项|应该)[是为]",
)
OPENS = lazy_pattern(
    rf"[\s#>•(\[{_EMOJI}]*+(?:-[ ])?(?:(?:{_FILLER})[ ,]++)*+[(\[]?\Z", re.I | re.X
)
PAUSES = lazy_pattern(r"[,:—–→-][ ]*+\Z")

_REASON = r"because|since|as|given|due|based|with|потому|так[ ]как|поскольку"
_CORRECT = r"is[ ](?:the[ ])?(?:correct|right|best|answer)"
# What may follow a label that stands alone, and one that is a verb with its object.
STANDS_ALONE = lazy_pattern(
    rf"""[ \t]*+(?:\Z|[\r\n。、)\](]|\|[ ]*+(?:\n|\Z)|[.,;:!…]+(?!\S)|[-—–][ ]
    |[—{_EMOJI}]|[,;.](?=[{UNSPACED}])|(?:选?项)?(?:是?正确的?|です|입니다)?(?:[。.,]|\Z)(?<![^{UNSPACED}][.,]))
    |[ ](?:{_REASON}|{_CORRECT})(?!\w)""",
    re.IGNORECASE | re.X,
)
JOINS = lazy_pattern(r"[ ]*+[/?&|或和与]|[ ](?:or|and|или|и)(?!\w)", re.IGNORECASE)
TAKES_OBJECT = _words(
    r"it|this|the|they|there|further|now|first|more|here|overall|это|его|её|дальше", before="[ ]"
)
# `Ship: no.` and `Ship is not advised` name a label only to turn it down.
TURNED_DOWN = lazy_pattern(
    r"""[ ]*+(?:[?/]|\|[ ]*+\w)|(?:\.{3}|…)[ ]?not\b
    |[ ,:—–(-]*+(?:(?:no|not|never|false|нет|0%?)[ ]*+(?:[.!)\n]|\Z)
    |(?:is[ ]|would[ ]be[ ])?(?:not[ ](?:recommended|advis\w+|yet|now|really)|wrong|incorrect
    |premature|a[ ]mistake|нельзя|рано|не[ ](?:стоит|рекоменд\w+|надо|нужно|следует))(?!\w))""",
    re.IGNORECASE | re.X,
)
OPTION_CALLED_WRONG = lazy_pattern(
    r"[).:] (?:[^.\n]{1,60}? )?is (?:wrong|incorrect|tempting|not (?:correct|right))"
)
# What stands before a letter that is part of the chosen option's text: `C) Hepatitis B`.
IN_OPTION_TEXT = lazy_pattern(
    r"""(?<!\w)[A-Z](?:[):]|[ ][-–—(])[ ]?+(?i:(?:(?!(?:or|but|and|not)[ ])[\w-]++[ ]){0,3}
    (?:vitamin|hepatitis|influenza|type|group|class|factor|protein|both|витамин|гепатит)[ ]
    (?:\w[ ]and[ ])?)\Z""",
    re.X,
)
IS_SUBJECT = lazy_pattern(
    rf"[ ](?!{_CORRECT})(?:is|are|was|would|seems|looks|will|has|only|later|after)(?!\w)",
    re.I | re.X,
)
