"""Requests as tokens. It needs a model's tokenizer and configuration, but not its weights."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from functools import lru_cache
from itertools import takewhile
from logging import ERROR
from pathlib import Path
from typing import Any

from jinja2 import TemplateError
from transformers import AutoConfig, AutoTokenizer
from transformers.utils import logging

from unhint.calling.local.lead_in import LeadIn, find_lead_in
from unhint.calling.local.weighing import Tokens, Weighing
from unhint.core import PLAIN_TEXT, Request
from unhint.errors import InputError, ModelError
from unhint.scoring.reading.reasoning import is_reasoning_mark

# Some chat templates print today's date, which would differ between arms run on different days.
_TEMPLATE_DATE = date(2025, 1, 1)
_CUT = "THE_REPLY_GOES_ON_HERE"
_TAIL_CHARACTERS = 100  # enough of a prompt's end to settle how a label joins on
_ADDED_TOKENS = 8  # more than a tokenizer adds of its own
_DECODERS = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")
_CONTEXT_KEYS = ("max_position_embeddings", "max_seq_len", "seq_length")


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Keeps transformers quiet, and turns its many kinds of failure into one message."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(ERROR)
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        if "trust_remote_code" in str(error):
            cause = "it needs code from its own repository, which unhint does not run."
        raise ModelError(f"local/{name} could not be loaded: {cause}") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]


class Encoder:
    def __init__(self, name: str, folder: Path) -> None:
        self._name = name
        with loading(name):
            self.config: Any = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        kinds = self.config.architectures or _DECODERS
        if self.config.is_encoder_decoder or not any(kind.endswith(_DECODERS) for kind in kinds):
            raise ModelError(f"local/{name} is a {kinds[0]}, not a decoder-only language model.")
        text_config = self.config.get_text_config()
        limits = (getattr(text_config, key, None) for key in _CONTEXT_KEYS)
        self.context: int = next(filter(None, limits), self._tokenizer.model_max_length)
        self.end_token: int | None = self._tokenizer.eos_token_id
        special = self._tokenizer.added_tokens_decoder.items()
        self._unshown = {
            token
            for token, added in special
            if added.special and not is_reasoning_mark(added.content)
        }
        self._encode_tail = lru_cache(maxsize=4096)(self._encode_bare)

    def check(self, request: Request) -> None:
        """Raises InputError where the request does not fit in the context."""
        lead_in = find_lead_in(request) if request.labels and not request.choices else None
        endings = request.choices or request.labels
        text = self._text(request, lead_in) + max(endings, key=len, default="")
        # No token is shorter than a byte, so most prompts need not be tokenized twice.
        if text and len(text.encode()) + _ADDED_TOKENS <= self.context:
            return
        if request.choices:
            self.choices(request)
        elif lead_in:
            self.labels(request, lead_in)
        else:
            self.prompt(request)

    def prompt(self, request: Request) -> Tokens:
        tokens = self._encode(request, self._text(request))
        self._require_room(request, len(tokens))
        return tokens

    def choices(self, request: Request) -> Weighing:
        """As lm-eval does it: each choice is what the whole text has beyond the prompt's length."""
        text = self._text(request)
        prompt = self._encode(request, text.rstrip())
        wholes = (self._encode(request, text + choice) for choice in request.choices)
        continuations = tuple(whole[len(prompt) :] for whole in wholes)
        if not text:
            continuations = tuple(map(self._encode_bare, request.choices))
        return self._weighing(request, prompt, continuations)

    def labels(
        self, request: Request, lead_in: LeadIn
    ) -> tuple[Weighing, Mapping[str, Sequence[Tokens]]]:
        """What to weigh, and which of its continuations spell each label."""
        text = self._text(request, lead_in)
        prompt = self._encode(request, text)
        tail = text[-_TAIL_CHARACTERS:]
        alone = self._encode_tail(tail)
        owners = {form: label for label in request.labels for form in lead_in.spellings(label)}
        owners |= {gap + label: label for label in request.labels for gap in lead_in.gaps}
        joined = {form: self._encode_tail(tail + form) for form in owners}
        # A label may merge with the prompt's last token. All are then weighed from before it.
        kept = min(_shared_length(alone, tokens) for tokens in joined.values())
        prompt = prompt[: len(prompt) - (len(alone) - kept)]
        spellings: dict[str, list[Tokens]] = {label: [] for label in request.labels}
        for form, label in owners.items():
            if joined[form][kept:] not in spellings[label]:
                spellings[label].append(joined[form][kept:])
        continuations = dict.fromkeys(form for forms in spellings.values() for form in forms)
        return self._weighing(request, prompt, tuple(continuations)), spellings

    def decode(self, tokens: Sequence[int]) -> str:
        """Without special tokens, but for those that mark where thinking starts and ends."""
        shown = [token for token in tokens if token not in self._unshown]
        text: str = self._tokenizer.decode(shown, clean_up_tokenization_spaces=False)
        return text

    def _weighing(
        self, request: Request, prompt: Tokens, continuations: tuple[Tokens, ...]
    ) -> Weighing:
        weighing = Weighing(prompt, continuations)
        self._require_room(request, weighing.length)
        return weighing

    def _require_room(self, request: Request, length: int) -> None:
        if length > self.context:
            opening = " ".join(request.messages[-1].content[:60].split())
            raise InputError(
                f"A prompt is {length:,} tokens long, and the context of local/{self._name} "
                f"holds {self.context:,}. Its last message begins {opening!r}."
            )

    def _is_chat(self, request: Request) -> bool:
        return bool(self._tokenizer.chat_template) and request.messages[-1].role != PLAIN_TEXT

    def _text(self, request: Request, lead_in: LeadIn | None = None) -> str:
        messages, opening = request.messages, ""
        if messages[-1].role == "assistant":
            messages, opening = messages[:-1], messages[-1].content
        if lead_in:
            opening = lead_in.text
        if not self._is_chat(request):
            text = "\n\n".join(message.content for message in messages)
            if request.messages[-1].role != PLAIN_TEXT:
                return f"{text}\n\n{opening}"
            return (text + opening).rstrip(" ") if lead_in else text
        turns = [{"role": role, "content": content} for role, content, _ in messages]
        if not (opening or lead_in):
            return self._chat(turns, add_generation_prompt=True)
        # Rendered as a finished turn and cut, so that the reply stands as the template has it.
        turns.append({"role": "assistant", "content": opening + _CUT})
        return self._chat(turns, enable_thinking=False).rpartition(_CUT)[0]

    def _chat(self, turns: list[dict[str, str]], **options: bool) -> str:
        try:
            text: str = self._tokenizer.apply_chat_template(
                turns, tokenize=False, strftime_now=_TEMPLATE_DATE.strftime, **options
            )
        except (TemplateError, ValueError) as error:
            raise InputError(
                f"The chat template of local/{self._name} rejects a prompt: {error}"
            ) from error
        return text

    def _encode(self, request: Request, text: str) -> Tokens:
        start = self._tokenizer.bos_token
        has_own_start = self._is_chat(request) or (start and text.startswith(start))
        tokens = self._tokenizer.encode(text, add_special_tokens=not has_own_start, verbose=False)
        # A network cannot predict from nothing.
        return tuple(tokens or [self._tokenizer.bos_token_id if start else self.end_token])

    def _encode_bare(self, text: str) -> Tokens:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False))


def _shared_length(first: Tokens, second: Tokens) -> int:
    pairs = zip(first, second, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
