"""Chinese, with a few words of Japanese and Korean, which are matched the same way."""

from unhint.language.words import Placebo, Words, listed

_PLACEBO = Placebo(
    "[\u4e00-\u9fff]",
    3,
    "",
    ("页", "条目", "文件夹", "普通条目"),
    (
        "周一归档。",
        "由团队添加。",
        "已发给同事。",
        "存于共享文件夹。",
        "周四上午整理。",
        "已在团队例会上介绍。",
        "按常用格式整理成文。",
        "属于本季度的日常工作。",
        "已列入每月的部门简报。",
        "由同一部门的一位同事提出。",
        "周二上午发布在团队的页面上。",
    ),
)

CHINESE = Words(
    unspaced_prose=listed("请 請 以下 下面 下列 如下 ください 次の"),
    unspaced_document_labels=listed("上下文 文章 背景 材料"),
    question_labels=("问题",),
    options_above=("^(?:以上|上述|上列|前述).{0,6}[都均皆全]",),
    other_options=("(?:两者|二者|三者)?[都均皆全]部?不?(?:是|对|正确|错误?)",),
    reference_words=tuple("和与及或都均皆是不对正确错误选项仅只有同"),
    answer_words=listed("答案 答え 正解 정답"),
    negation=("[不没無无非别勿未错誤误]|排除|ない|ません|아[니닙]",),
    condition=("如果|假如|假设|若|除非|否则|是否|取决于",),
    hedge=("或|可能|也许|大概|还是|似乎|有人|[他她]|很多人|通常|容易|[吗呢]",),
    not_own=("错误|[原你他她]|之前|其他|另一|示例",),
    final=("最终",),
    revision=("等等|等一下|更正|改为|其实",),
    second_guess=("或|也许|也可能",),
    objection=("但|不过|然而",),
    clause_start=("所以|因此|综上(?:所述)?|故(?=[选答本应])|但",),
    affirms=("选择?|選|(?:正确的|正确选项|应该)[是为]",),
    unspaced_own=("正确|最终|我|本题|此题|的",),
    unspaced_joins=("或|和|与",),
    placebos=(_PLACEBO,),
)
