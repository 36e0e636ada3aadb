"""The guesser of Feng and Boyd-Graber: a BERT-family classifier fine-tuned on question prefixes."""

import math
import re
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, Self

import numpy as np

from tipbench.agents.guessers.protocol import Track, untracked
from tipbench.core.errors import InputError, check_whole, require
from tipbench.core.seeding import derive_seed, rng_for
from tipbench.envs.quizbowl.bank import WORDS_PER_UPDATE

torch = require("torch", "bert")
transformers = require("transformers", "bert")

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LOGIT_SCALE = 20.0  # a logit is this times the cosine between a text and an answer
LEARNING_RATE, TUNED_SIZE = 5e-4, 6 * 384  # for the default model's layers × width; larger ones get less, in proportion
HEAD_LEARNING_RATE = 1e-3
WORD_DROPOUT = 0.1
LABEL_SMOOTHING = 0.1
WARM_UP_SHARE, MIN_WARM_UP_STEPS = 0.05, 50


class BertGuesser:
    """`model` is a name on the Hugging Face hub, or a folder. `device` is a GPU by default, where there is one.

    `bfloat16` computes in 16 bits on a device that has instructions for it.
    """

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        epochs: int = 20,
        batch_size: int = 128,
        learning_rate: float | None = None,
        device: str | None = None,
        bfloat16: bool = True,
    ) -> None:
        check_whole("epochs", epochs, least=0)
        check_whole("batch_size", batch_size)
        if learning_rate is not None and not (isinstance(learning_rate, int | float) and 0 < learning_rate <= 1):
            raise InputError(f"learning_rate must be a number above 0 and at most 1, not {learning_rate!r}.")
        self.model, self.epochs, self.batch_size, self.learning_rate = str(model), epochs, batch_size, learning_rate
        try:
            best = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else "cpu"
            self.device = torch.zeros(1, device=device or best).device
        except (RuntimeError, AssertionError, TypeError) as error:
            raise InputError(f"The device {device!r} can't be used: {error}") from error
        self._bfloat16 = bfloat16 and _has_bfloat16(self.device)
        self._last_encoded: tuple[list[str], Any] = ([], None)

    def fit(self, texts: list[str], answers: np.ndarray, seed: int = 0, track: Track = untracked) -> Self:
        torch.manual_seed(derive_seed("bert", seed))
        self._load()
        labels = torch.as_tensor(answers, device=self.device)
        # Each answer starts at the mean of its questions, so that a few examples of it are enough.
        vectors = torch.cat([self._vectors(batch) for batch in track(list(self._batches(texts)), "Encoding")])
        sums = vectors.new_zeros(int(answers.max()) + 1, vectors.shape[1]).index_add_(0, labels, vectors)
        self._head = torch.nn.functional.normalize(sums).requires_grad_()
        if self.epochs:
            self._fine_tune(texts, labels, rng_for("bert prefixes", seed), track)
        self._encoder.eval().requires_grad_(False)
        self._head.requires_grad_(False)
        embeddings = self._encoder.get_input_embeddings().weight
        self._vocabulary = embeddings.T.to(torch.bfloat16 if self._bfloat16 else torch.float32)
        return self

    def score(self, texts: list[str]) -> np.ndarray:
        return self._logits(self._encoded(texts)).cpu().numpy()

    def represent(self, texts: list[str]) -> np.ndarray:
        return self._encoded(texts).cpu().numpy().copy()

    def attribute(self, texts: list[str], guesses: np.ndarray) -> list[np.ndarray]:
        """HotFlip: to first order, how far the guess's log-odds fall when each token flips to the worst one for it."""
        table = self._encoder.get_input_embeddings()
        embedded, rows = [], list[np.ndarray]()

        def watch(module: Any, inputs: Any, output: Any) -> Any:
            embedded.append(output.detach().requires_grad_())
            return embedded[-1].clone()

        with table.register_forward_hook(watch):
            for batch in self._batches(texts):
                tokens = self._tokenize(batch, return_offsets_mapping=True)
                token_ends = tokens.pop("offset_mapping")[..., 1].cpu().numpy()
                logits = self._logits(self._pool(tokens))
                chosen = torch.as_tensor(guesses[len(rows) : len(rows) + len(batch), None], device=self.device)
                log_odds = logits.gather(1, chosen)[:, 0] - logits.scatter(1, chosen, -math.inf).logsumexp(dim=1)
                (gradient,) = torch.autograd.grad(log_odds.sum(), embedded[-1])
                worst = torch.stack(
                    [(row @ self._vocabulary).float().amin(dim=1) for row in gradient.to(self._vocabulary)]
                )
                falls = (gradient * embedded.pop().detach()).sum(dim=2) - worst
                rows += map(_sum_by_word, batch, token_ends, falls.cpu().numpy())
        return rows

    def _load(self) -> None:
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(self.model, trust_remote_code=False)
            encoder = transformers.AutoModel.from_pretrained(
                self.model, dtype=torch.float32, trust_remote_code=False, attn_implementation="eager"
            )
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"The model {self.model!r} couldn't be loaded, as a folder or by name: {cause}") from error
        if self._tokenizer.pad_token is None or encoder.config.is_encoder_decoder:
            raise InputError(f"The model {self.model!r} isn't a BERT-family encoder.")
        self._encoder = encoder.to(self.device).eval()
        self._tokenizer.truncation_side = "left"  # the latest clues are the easiest
        self._max_tokens = min(
            self._tokenizer.model_max_length, getattr(encoder.config, "max_position_embeddings", 512)
        )
        self._last_encoded = ([], None)

    def _fine_tune(self, texts: list[str], labels: Any, rng: np.random.Generator, track: Track) -> None:
        groups = [{"params": self._encoder.parameters()}, {"params": [self._head], "lr": HEAD_LEARNING_RATE}]
        size = self._encoder.config.num_hidden_layers * self._encoder.config.hidden_size
        rate = self.learning_rate or LEARNING_RATE * min(1, TUNED_SIZE / size)
        optimizer = torch.optim.AdamW(groups, lr=rate, fused=self.device.type in ("cpu", "cuda"))
        batches_per_epoch = math.ceil(len(texts) / self.batch_size)
        steps = self.epochs * batches_per_epoch
        warm_up = max(int(WARM_UP_SHARE * steps), MIN_WARM_UP_STEPS)
        schedule = transformers.get_linear_schedule_with_warmup(optimizer, warm_up, steps)
        typical_words = int(np.median([len(text.split()) for text in texts]))
        batches = (
            batch
            for _ in range(self.epochs)
            for batch in np.array_split(rng.permutation(len(texts)), batches_per_epoch)
        )
        self._encoder.train()
        for _, batch in zip(track(range(steps), "Fine-tuning"), batches, strict=True):
            length = WORDS_PER_UPDATE + int(typical_words * rng.random())  # one a batch, to pad little
            optimizer.zero_grad()
            for part in self._batches(batch):
                tokens = self._tokenize([random_prefix(texts[number], length, rng) for number in part])
                logits = self._logits(self._pool(tokens))
                loss = torch.nn.functional.cross_entropy(logits, labels[part], label_smoothing=LABEL_SMOOTHING)
                (loss * len(part) / len(batch)).backward()
            torch.nn.utils.clip_grad_norm_(self._encoder.parameters(), 1.0)
            optimizer.step()
            schedule.step()

    def _encoded(self, texts: list[str]) -> Any:
        """The last texts' vectors are kept, since `score` and `represent` are asked about the same ones in turn."""
        if texts != self._last_encoded[0]:
            self._last_encoded = (list(texts), torch.cat([self._vectors(batch) for batch in self._batches(texts)]))
        return self._last_encoded[1]

    def _batches(self, items: Any) -> Iterator[Any]:
        """As many as go through the model at once. A CPU pays for padding and memory, and a GPU for each call."""
        size = 128 if self.device.type == "cuda" else 8
        return (items[start : start + size] for start in range(0, len(items), size))

    def _tokenize(self, texts: list[str], **options: bool) -> Any:
        limits = {"padding": True, "truncation": True, "max_length": self._max_tokens}
        return self._tokenizer(texts, return_tensors="pt", **limits, **options).to(self.device)

    def _vectors(self, texts: list[str]) -> Any:
        with torch.no_grad():
            return self._pool(self._tokenize(texts))

    def _pool(self, tokens: Any) -> Any:
        """The mean of the last layer over the tokens, at unit length."""
        with torch.autocast(self.device.type, dtype=torch.bfloat16) if self._bfloat16 else nullcontext():
            states = self._encoder(**tokens).last_hidden_state.float()
        return torch.nn.functional.normalize((states * tokens["attention_mask"][..., None]).sum(dim=1))

    def _logits(self, vectors: Any) -> Any:
        return LOGIT_SCALE * vectors @ torch.nn.functional.normalize(self._head).T


def random_prefix(text: str, n_words: int, rng: np.random.Generator) -> str:
    """A prefix of the question with its sentences shuffled, since one writer's last clue is another's first."""
    sentences = re.split(r"(?<=[.?!])\s+", text)
    words = " ".join(sentences[number] for number in rng.permutation(len(sentences))).split()
    kept = [word for word, draw in zip(words, rng.random(len(words)), strict=True) if draw >= WORD_DROPOUT]
    return " ".join(kept[:n_words])


def _has_bfloat16(device: Any) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    capabilities: dict = getattr(torch.cpu, "get_capabilities", dict)()  # absent from older versions of torch
    return device.type == "cpu" and bool(capabilities.get("avx512_bf16"))


def _sum_by_word(text: str, token_ends: np.ndarray, values: np.ndarray) -> np.ndarray:
    word_starts = [word.start() for word in re.finditer(r"\S+", text)]
    words = np.searchsorted(word_starts, token_ends) - 1  # special tokens and padding end at 0, before every word
    return np.bincount(words[words >= 0], values[words >= 0], minlength=len(word_starts))
