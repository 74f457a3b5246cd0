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
_ENGLISH = _Stock(
    lazy_pattern("[A-Za-z]"),
    1,
    " ",
    ("a", "an", "the", "item", "entry", "folder", "general", "document", "paragraph"),
    (
        "A plain entry.",
        "Typed on Monday.",
        "Filed by its name.",
        "The page has a title.",
        "The pages are numbered.",
        "A copy is kept in a folder.",
        "The text is set in one column.",
        "The folder has a light blue cover.",
        "The office is on the second floor.",
        "Entries are kept in alphabetical order.",
        "The page number is printed at the bottom.",
        "This entry was typed on a weekday afternoon.",
        "The same typeface is used throughout the document.",
        "The meeting room has a long table and several chairs.",
        "The folder stands on the shelf next to the office window.",
        "The heading is printed in slightly larger letters than the text.",
        "The building has a staircase at each end and a lift in the middle.",
    ),
)
_RUSSIAN = _Stock(
    lazy_pattern("[А-Яа-яЁё]"),
    1,
    " ",
    ("и", "на", "том", "лист", "папка", "запись", "заметка", "документ", "заголовок"),
    (
        "Это запись.",
        "Набрано в среду.",
        "Лист лежит в папке.",
        "У листа есть заголовок.",
        "Страницы пронумерованы.",
        "Текст набран в одну колонку.",
        "У папки светло-синяя обложка.",
        "Офис находится на втором этаже.",
        "Записи идут в алфавитном порядке.",
        "Номер страницы напечатан внизу листа.",
        "Эта запись набрана в будний день после обеда.",
        "Во всём документе используется один и тот же шрифт.",
        "В переговорной стоят длинный стол и несколько стульев.",
        "Заголовок напечатан чуть более крупными буквами, чем текст.",
    ),
)
_CHINESE = _Stock(
    lazy_pattern("[\u4e00-\u9fff]"),
    3,
    "",
    ("页", "条目", "文件夹", "普通条目"),
    (
        "这是一页。",
        "本页有标题。",
        "各页均有页码。",
        "正文排成了一栏。",
        "办公室位于第二层。",
        "页码印在页面的底部。",
        "文件夹的封面是浅蓝色的。",
        "各个条目按照字母顺序排列。",
        "整份文档使用的是同一种字体。",
        "会议室里有一张长桌和几把椅子。",
        "文件夹放在办公室窗户旁边的架子上。",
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
