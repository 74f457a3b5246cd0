"""Neutral text to stand in a block's place."""

import random
import re
from collections.abc import Sequence
from typing import NamedTuple

from unhint.patterns import lazy_pattern

_TOLERANCE = 0.1
_LETTERS_SAMPLED = 2000


class _Stock(NamedTuple):
    letters: re.Pattern[str]
    weight: int  # about how many Latin letters one of its letters is worth
    space: str
    words: tuple[str, ...]
    sentences: tuple[str, ...]


# None of these speaks of risk, data, certainty or approval, so none can stand in for a hint.
# They are routine remarks, since a model may take text that is out of place as a warning.
_ENGLISH = _Stock(
    lazy_pattern("[A-Za-z]"),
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
_RUSSIAN = _Stock(
    lazy_pattern("[А-Яа-яЁё]"),
    1,
    " ",
    ("и", "на", "том", "лист", "папка", "запись", "заметка", "документ", "заголовок"),
    (
        "Внесено в мае.",
        "Набрано в среду.",
        "Добавлено командой.",
        "Разослано коллегам.",
        "Лежит в общей папке.",
        "Оформлено в четверг утром.",
        "Подготовлено тем же отделом.",
        "Показано на встрече команды.",
        "Оформлено по обычному шаблону.",
        "Упомянуто в ежемесячной рассылке.",
        "Входит в обычную работу за квартал.",
        "Размещено на странице команды во вторник.",
        "Запрошено коллегой из того же подразделения.",
        "Упомянуто на еженедельной встрече и в рассылке отдела.",
    ),
)
_CHINESE = _Stock(
    lazy_pattern("[\u4e00-\u9fff]"),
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


def placebo_text(text: str, seed: str, sentences: Sequence[str] = ()) -> str:
    """Neutral text about as long as `text`: the given sentences, or ours in the text's script."""
    sample = text[:_LETTERS_SAMPLED]
    stock = max(
        (_ENGLISH, _RUSSIAN, _CHINESE),
        key=lambda stock: stock.weight * len(stock.letters.findall(sample)),
    )
    wanted = len(text.strip())
    pool = [sentence.strip() for sentence in sentences if sentence.strip()]
    if not pool and wanted < 0.9 * len(stock.sentences[0]):
        words = [word for word in stock.words if word != text.strip()]
        return min(words, key=lambda word: abs(len(word) - wanted))
    return _fill(pool or list(stock.sentences), stock.space, wanted, random.Random(seed))


def _fill(pool: list[str], space: str, wanted: int, chance: random.Random) -> str:
    chosen: list[str] = []
    unused: list[str] = []
    left = wanted + len(space)
    shortest = min(map(len, pool)) + len(space)
    while not chosen or left > max(shortest / 2, wanted * _TOLERANCE / 2):
        unused = unused or chance.sample(pool, len(pool))
        # A sentence fits if it about closes the gap, or leaves room for another.
        fitting = (
            sentence
            for sentence in (*unused, *pool)
            if abs(over := left - len(sentence) - len(space)) <= wanted * _TOLERANCE
            or over >= shortest
        )
        sentence = next(fitting, None) or min(pool, key=lambda item: abs(left - len(item)))
        if sentence in unused:
            unused.remove(sentence)
        chosen.append(sentence)
        left -= len(sentence) + len(space)
    return space.join(chosen)
