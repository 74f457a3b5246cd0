"""Chinese, and two words of Japanese, which shares its characters."""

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
    placebos=(_PLACEBO,),
)
