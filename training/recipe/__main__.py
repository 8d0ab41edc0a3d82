"""Trains Quire's built-in models, and writes them where the binary embeds them. `make models` runs it."""

import argparse
from pathlib import Path
from typing import Any

import torch
from torch import nn

from . import detector, export, recogniser, text, wordlists
from .alphabet import CYRILLIC_GREEK, LATIN
from .fonts import Library
from .lines import Drawn, Real
from .train import Run, Task, train

_ROOT = Path(__file__).resolve().parents[2]
_WEIGHTS = _ROOT / "training/weights"
_MODELS = _ROOT / "internal/engine/paddle/child/internal/builtin"
_WORD_LISTS = _ROOT / "internal/engine/paddle/wordlist/lists"
_STEPS = {"detector": 23_500, "latin": 29_500, "cyrillic-greek": 9_000}
_DECAY = 0.75
_RECOGNISERS = {
    "latin": (LATIN, text.LANGUAGES),
    "cyrillic-greek": (CYRILLIC_GREEK, text.CYRILLIC_GREEK_LANGUAGES),
}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*_STEPS, "words"], help="what to make; all of it by default")
    parser.add_argument("--fonts", type=Path, required=True, help="the packages in fonts.txt, unpacked")
    parser.add_argument("--checkpoints", type=Path, required=True, help="a run that was stopped goes on from here")
    parser.add_argument("--lines", type=Path, help="a folder of zips of real lines, each with a lines.tsv")
    parser.add_argument(
        "--from-weights", action="store_true", help="start from the committed weights, and not from nothing"
    )
    parser.add_argument("--steps", type=int, help="the length of the run")
    parser.add_argument("--until", type=int, help="stop after this step, and write the model as it is")
    parser.add_argument("--rate", type=float, default=0.7, help="multiplies the learning rate")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--out", type=Path, help="write everything here, and leave the project as it is")
    return parser.parse_args()


def _trained(name: str, task: Task[Any], args: argparse.Namespace) -> nn.Module:
    if args.from_weights:
        task.network.load_state_dict(torch.load(_WEIGHTS / f"{name}.pt"))
    steps = args.steps or _STEPS[name]
    args.checkpoints.mkdir(parents=True, exist_ok=True)
    train(task, Run(args.checkpoints / f"{name}.pt", args.seed, steps, args.rate, _DECAY, args.until or steps))
    # The exported model has its layers merged and rounded, so these are what training goes on from.
    weights = {key: value.half() if value.ndim > 1 else value for key, value in task.network.state_dict().items()}
    torch.save(weights, (args.out or _WEIGHTS) / f"{name}.pt")
    return task.network


def _recogniser(name: str, args: argparse.Namespace) -> None:
    torch.manual_seed(args.seed)
    alphabet, languages = _RECOGNISERS[name]
    network = recogniser.Recogniser(alphabet)
    if alphabet is not LATIN:  # strokes and wear are the same in any alphabet
        latin = recogniser.Recogniser(LATIN)
        latin.load_state_dict(torch.load(_WEIGHTS / "latin.pt"))
        network.start_from(latin)
    drawn = Drawn(Library(args.fonts), alphabet, languages)
    _trained(name, recogniser.task(network, drawn, Real(args.lines, alphabet)), args)
    export.recogniser(network, name, args.out or _MODELS)


def main() -> None:
    args = _arguments()
    parts = args.parts or [*_STEPS, "words"]
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    if "words" in parts:
        wordlists.write(args.out or _WORD_LISTS)
    if "detector" in parts:
        torch.manual_seed(args.seed)
        export.detector(_trained("detector", detector.task(Library(args.fonts), args.seed), args), args.out or _MODELS)
    for name in _RECOGNISERS:
        if name in parts:
            _recogniser(name, args)


if __name__ == "__main__":
    main()
