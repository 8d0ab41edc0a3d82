"""The recogniser: its network, its batches and its loss."""

import random
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .alphabet import NO_SCRIPT, SCRIPTS, Alphabet
from .arrays import Array, chance
from .layers import convolution
from .lines import HEIGHT, STEP, WIDEST, Drawn, Real, Sample
from .train import Task

CHANNELS, BLOCKS, KERNEL = 160, 5, 7
# Each step gives FRAMES guesses. With one, CTC has no room for the blanks in "ill" or "000".
FRAMES, FRAME_CHANNELS = 2, 80
# Lines are packed into rows, this many steps apart, which is as far as a block looks.
ROWS, ROW_STEPS, APART = 12, WIDEST // STEP + 2, KERNEL // 2
# This share of the lines is real, if there are any. They are twice as long as drawn ones.
_REAL_SHARE = 0.085


class Block(nn.Module):
    """A one-dimensional ConvNeXt block."""

    def __init__(self) -> None:
        super().__init__()
        self.along = nn.Conv2d(CHANNELS, CHANNELS, (1, KERNEL), padding=(0, KERNEL // 2), groups=CHANNELS, bias=False)
        self.norm = nn.BatchNorm2d(CHANNELS)
        self.widen, self.narrow = nn.Linear(CHANNELS, 2 * CHANNELS), nn.Linear(2 * CHANNELS, CHANNELS)

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:  # rows, 1, steps, channels
        seen = x if mask is None else x * mask.to(x.dtype)
        seen = self.norm(self.along(seen.permute(0, 3, 1, 2))).permute(0, 2, 3, 1)
        return x + self.narrow(self.widen(seen).relu())


class Letters(nn.Module):
    """The output layer. A letter's weights are a sum over its parts, so that ế learns from e, ê and é."""

    parts: Tensor

    def __init__(self, alphabet: Alphabet) -> None:
        super().__init__()
        spelt = [["blank"]] + [[f"{c} itself", *unicodedata.normalize("NFD", c)] for c in alphabet.classes]
        self.names = sorted({part for parts in spelt for part in parts})
        self.register_buffer(
            "parts", torch.tensor([[float(n in parts) for n in self.names] for parts in spelt]), persistent=False
        )
        self.weight = nn.Parameter(0.03 * torch.randn(len(self.names), FRAME_CHANNELS))
        self.bias = nn.Parameter(torch.zeros(len(spelt)))

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(x, self.parts @ self.weight, self.bias)


class Recogniser(nn.Module):
    """From a grey line to the logits of each frame's letter, and of each step's script."""

    def __init__(self, alphabet: Alphabet) -> None:
        super().__init__()
        self.alphabet = alphabet
        self.stem = nn.Sequential(convolution(1, 16, 5, 2), convolution(16, 32, 3, 2), convolution(32, 64, 3, (2, 1)))
        self.column = nn.Linear(HEIGHT // 8 * 64, CHANNELS)
        self.blocks = nn.ModuleList(Block() for _ in range(BLOCKS))
        self.norm = nn.LayerNorm(CHANNELS)
        self.frames = nn.Linear(CHANNELS, FRAMES * FRAME_CHANNELS)
        self.letters_head: nn.Module = Letters(alphabet)
        self.scripts_head = nn.Linear(CHANNELS, len(SCRIPTS))

    def forward(self, pixels: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        x = self.column(self.stem(pixels).permute(0, 3, 2, 1).flatten(2)[:, None])
        for block in self.blocks:
            x = block(x, mask)
        x = self.norm(x).reshape(-1, CHANNELS)
        return self.letters_head(self.frames(x).reshape(-1, FRAME_CHANNELS)), self.scripts_head(x)

    @torch.no_grad()
    def start_from(self, other: "Recogniser") -> None:
        """Takes over what a recogniser of another alphabet has learnt, with the letters that both have."""
        self.load_state_dict({k: v for k, v in other.state_dict().items() if "letters_head" not in k}, strict=False)
        mine, theirs = self.letters_head, other.letters_head
        assert isinstance(mine, Letters) and isinstance(theirs, Letters)
        for name in set(mine.names) & set(theirs.names):
            mine.weight[mine.names.index(name)] = theirs.weight[theirs.names.index(name)]
        mine.bias[0] = theirs.bias[0]


@dataclass
class Batch:
    pixels: Array
    # mask is 0 between lines, so that each is read as if it were alone.
    mask: Array
    scripts: Array
    # Each line that has a text: its first step, its steps and its classes.
    lines: list[tuple[int, int, list[int]]]


def packed(sample: Callable[[], Sample], alphabet: Alphabet) -> Batch:
    """Fills a batch's rows with lines, until several in a row have found no room."""
    pixels, mask = np.zeros((ROWS, 1, HEIGHT, ROW_STEPS * STEP), "f"), np.zeros((ROWS, 1, ROW_STEPS, 1), "f")
    scripts, used = np.full((ROWS, ROW_STEPS), NO_SCRIPT), [0] * ROWS
    lines, misses = [], 0
    while misses < 3:
        line = sample()
        steps = len(line.scripts)
        row = next((r for r in range(ROWS) if used[r] + steps <= ROW_STEPS), None)
        if row is None:
            misses += 1
            continue
        at = used[row]
        pixels[row, 0, :, at * STEP : (at + steps) * STEP] = line.pixels
        mask[row, 0, at : at + steps], scripts[row, at : at + steps] = 1, line.scripts
        used[row] += steps + APART
        if line.text is not None:
            lines.append((row * ROW_STEPS + at, steps, [alphabet.classes[c] for c in alphabet.folded(line.text)]))
    return Batch(pixels, mask, scripts.ravel(), lines)


def _ctc(logits: Tensor, lines: list[tuple[int, int, list[int]]]) -> Tensor:
    """The summed CTC loss. It is taken over each line's own few classes, which is exact, and far cheaper."""
    own = [[0, *sorted(set(classes))] for _, _, classes in lines]
    most, lengths = max(map(len, own)), torch.tensor([FRAMES * steps for _, steps, _ in lines])
    classes = torch.tensor([c + [0] * (most - len(c)) for c in own])
    absent = torch.arange(most) >= torch.tensor([len(c) for c in own])[:, None]
    time = torch.arange(int(lengths.max()))[:, None]
    frames = torch.tensor([FRAMES * first for first, _, _ in lines]) + torch.minimum(time, lengths - 1)
    logs = logits.log_softmax(-1, dtype=torch.float32).take(frames[:, :, None] * logits.shape[1] + classes)
    logs = logs.masked_fill(absent, -60)
    share = logs.logsumexp(-1, keepdim=True)
    targets = torch.tensor([mine.index(c) for mine, (_, _, text) in zip(own, lines, strict=True) for c in text])
    counts = torch.tensor([len(text) for _, _, text in lines])
    within = functional.ctc_loss(logs - share, targets, lengths, counts, reduction="sum", zero_infinity=True)
    return within - (share[:, :, 0] * (time < lengths)).sum()


def loss(network: nn.Module, batch: Batch) -> Tensor:
    letters, scripts = network(torch.from_numpy(batch.pixels), torch.from_numpy(batch.mask))
    characters = sum(len(text) for _, _, text in batch.lines)
    return _ctc(letters, batch.lines) / characters + 0.8 * functional.cross_entropy(
        scripts.float(), torch.from_numpy(batch.scripts), ignore_index=NO_SCRIPT
    )


@torch.no_grad()
def read(network: Recogniser, sample: Sample) -> str:
    best = network(torch.from_numpy(sample.pixels)[None, None])[0].argmax(1).unique_consecutive()
    letters = list(network.alphabet.classes)
    return " ".join("".join(letters[c - 1] for c in best.tolist() if c).split())


def task(network: Recogniser, drawn: Drawn, real: Real) -> Task[Batch]:
    network.to(memory_format=torch.channels_last)
    random.seed("tests")
    tests = {"drawn": [s for s in (drawn.sample() for _ in range(300)) if s.text], "real": real.tests()}

    def batch(_: int) -> Batch:
        return packed(lambda: real.sample() if real.lines and chance(_REAL_SHARE) else drawn.sample(), network.alphabet)

    def words_right(samples: list[Sample]) -> float:
        pairs = [
            (Counter(network.alphabet.folded(s.text or "").split()), Counter(read(network, s).split())) for s in samples
        ]
        return sum((want & got).total() for want, got in pairs) / sum(want.total() for want, _ in pairs)

    def report() -> str:
        return "Words right: " + ", ".join(
            f"{name} {words_right(samples):.1%}" for name, samples in tests.items() if samples
        )

    return Task(network, batch, loss, report)
