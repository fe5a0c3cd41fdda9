"""Batched beam search by `transformers`.

Constraints such as n-gram blocking apply to the summary alone, and not to the prompt before it.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
import transformers
from torch import Tensor

from rocsumm.llm.devices import within_memory
from rocsumm_baselines.shared.cut_off import CutOff
from rocsumm_baselines.shared.lm.prompt_cache import CACHE, prompt_cache
from rocsumm_baselines.shared.lm.settings import Search
from rocsumm_baselines.shared.lm.tokenizer import HubTokenizer

Prompts = Sequence[Sequence[int]]
"""The token ids of several prompts."""
Rule = Callable[[Tensor, Tensor], Tensor]
"""A function that changes the scores of the next token.

It takes the summaries so far (beam, time) and the scores (beam, vocabulary), and returns new ones.
"""


def decode_in_batches(
    prompts: Prompts, search: Search, complete: Callable[[Prompts, Search], list[str]]
) -> Iterator[dict[int, str]]:
    """Call `complete` on batches of similar length, and yield its texts by their prompt's index.

    The longest prompts go first, so that a lack of memory shows at once.
    """
    order = sorted(range(len(prompts)), key=lambda index: -len(prompts[index]))
    for start in range(0, len(order), search.batch_size):
        indices = order[start : start + search.batch_size]
        with within_memory("lower decode.batch_size"):
            texts = complete([prompts[index] for index in indices], search)
        yield dict(zip(indices, texts, strict=True))


@torch.no_grad()
def beam_search(
    network: Any,
    tokenizer: HubTokenizer,
    prompts: Prompts,
    search: Search,
    *,
    rules: Sequence[Rule] = (),
    with_special: bool = False,
    **inputs: Tensor,
) -> list[str]:
    """Return the text that a causal or an encoder-decoder network writes for each prompt.

    `rules` change the next token's scores, before the constraints of `search` do. `with_special`
    keeps special tokens in the texts. `inputs` are passed on to the network. A text that reached
    `search.max_tokens` is a `CutOff`.
    """
    is_causal = not network.config.is_encoder_decoder
    tokens, mask = _pad(prompts, tokenizer.end, on_left=is_causal)
    end_ids = configure_generation(network, tokenizer, search)
    # The output starts with the prompt, or with an encoder-decoder's start and forced tokens.
    summary_start = tokens.shape[1] if is_causal else 1 + forced_tokens(network)
    all_rules = [*rules, *_rules_of(search, tokenizer, end_ids)]

    def apply_rules(sequences: Tensor, scores: Tensor) -> Tensor:
        if sequences.shape[1] >= summary_start:
            for rule in all_rules:
                scores = rule(sequences[:, summary_start:], scores)
        return scores

    if is_causal:
        cache = prompt_cache(network, prompts, search.beams, search.max_tokens)
        if cache is not None:
            inputs[CACHE] = cache
    output = network.generate(
        input_ids=tokens.to(network.device),
        attention_mask=mask.to(network.device),
        logits_processor=transformers.LogitsProcessorList([apply_rules]),
        **inputs,
    )

    texts = []
    for row in output[:, summary_start:].tolist():
        length = next((index for index, id in enumerate(row) if id in end_ids), len(row))
        text = tokenizer.decode(row[:length], with_special)
        if search.one_line:  # a token may go on after its line break
            text = text.partition("\n")[0].rstrip()
        if length >= search.max_tokens:
            text = CutOff(text)
        texts.append(text)
    return texts


def configure_generation(network: Any, tokenizer: HubTokenizer, search: Search) -> list[int]:
    """Replace the network's `generation_config`, so that only `search` decides how it decodes.

    The ids of the network's special tokens are kept. Return the token ids that end a text.
    """
    original = network.generation_config
    network_ends = original.eos_token_id
    if not isinstance(network_ends, list):
        network_ends = [network_ends]
    end_ids = [id for id in dict.fromkeys([tokenizer.end, *network_ends]) if id is not None]
    forced_count = forced_tokens(network)
    # The library warns of a length penalty without beams.
    beam_settings = {"length_penalty": search.length_penalty} if search.beams > 1 else {}
    network.generation_config = transformers.GenerationConfig(
        do_sample=False,
        use_cache=True,
        num_beams=search.beams,
        max_new_tokens=search.max_tokens + forced_count,
        eos_token_id=end_ids,
        pad_token_id=tokenizer.end,
        bos_token_id=original.bos_token_id,
        decoder_start_token_id=original.decoder_start_token_id,
        forced_bos_token_id=original.forced_bos_token_id if forced_count else None,
        **beam_settings,
    )
    return end_ids


def forced_tokens(network: Any) -> int:
    """Count the tokens that `generate` forces before a summary: 1 for BART's `<s>`, or else 0."""
    forces_one = network.generation_config.forced_bos_token_id is not None
    return 1 if network.config.is_encoder_decoder and forces_one else 0


def _pad(prompts: Prompts, padding: int, *, on_left: bool) -> tuple[Tensor, Tensor]:
    """Stack the prompts as tokens (prompt, time), with a mask that is 0 on the padding."""
    width = max(map(len, prompts))
    tokens = torch.full((len(prompts), width), padding)
    mask = torch.zeros_like(tokens)
    for row, prompt in enumerate(prompts):
        start = width - len(prompt) if on_left else 0
        tokens[row, start : start + len(prompt)] = torch.tensor(prompt)
        mask[row, start : start + len(prompt)] = 1
    return tokens, mask


def _rules_of(search: Search, tokenizer: HubTokenizer, end_ids: list[int]) -> list[Rule]:
    """Return the rules that block repeated n-grams and decide where a summary ends."""
    rules: list[Any] = []
    if search.no_repeat:
        # The library's own setting would also forbid every n-gram of the article.
        rules.append(transformers.NoRepeatNGramLogitsProcessor(search.no_repeat))
    rules.append(_EndingRule(search, tokenizer, end_ids))
    return rules


class _EndingRule:
    """Keeps a summary from ending before `min_tokens`, and ends it right after a stop token.

    With `one_sentence`, a token with `.`, `?` or `!` is a stop. With `one_line`, a token with a
    line break is.
    """

    def __init__(self, search: Search, tokenizer: HubTokenizer, end_ids: list[int]) -> None:
        stop_marks = ""
        if search.one_sentence:
            stop_marks += ".?!"
        if search.one_line:
            stop_marks += "\n"
        self._stop_ids = tokenizer.ids_containing(stop_marks) if stop_marks else []
        self._end_ids = end_ids
        self._end = tokenizer.end
        self._first_end = max(search.min_tokens, 1)  # a summary is never empty
        self._first_stop = max(search.min_tokens - 1, 1)  # a stop is one of the summary's tokens

    def __call__(self, written: Tensor, scores: Tensor) -> Tensor:
        length = written.shape[1]
        banned = []
        if length < self._first_end:
            banned += self._end_ids
        if length < self._first_stop:
            banned += self._stop_ids
        if banned:
            scores = scores.index_fill(1, torch.tensor(banned, device=scores.device), -torch.inf)
        if self._stop_ids and length:
            stops = torch.tensor(self._stop_ids, device=scores.device)
            has_stopped = torch.isin(written[:, -1], stops)
            only_end = torch.full_like(scores[0], -torch.inf)
            only_end[self._end] = 0
            scores = torch.where(has_stopped[:, None], only_end, scores)
        return scores
