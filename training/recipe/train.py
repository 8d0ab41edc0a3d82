"""The training loop: seeded by step, so that a run that is stopped and resumed gives the same batches."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

Batch = TypeVar("Batch")

_REPORT_EVERY = 250
_WARM_UP = 80


@dataclass
class Run:
    checkpoint: Path
    seed: int
    steps: int
    # The learning rate is `rate` times the usual, and falls to nothing over the last `decay` of the steps.
    rate: float
    decay: float
    # Stop here, if that is before the end, to look at the model.
    until: int


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the inner matrices, which learns about twice as much from an hour of a CPU. AdamW for the rest."""
    inner = {n: p for n, p in network.named_parameters() if p.ndim > 1 and p.shape[1] > 1 and "head" not in n}
    rest = [p for n, p in network.named_parameters() if n not in inner]
    return [_Muon(list(inner.values()), 0.01), torch.optim.AdamW(rest, 0.003, (0.9, 0.98), weight_decay=0, fused=True)]


class _Muon(torch.optim.Optimizer):
    """Momentum with orthogonalised updates (Jordan and others, 2024). PyTorch's own takes no convolutions."""

    def __init__(self, parameters: list[nn.Parameter], lr: float) -> None:
        super().__init__(parameters, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override,unused-ignore]
        rate = self.param_groups[0]["lr"]
        for p in self.param_groups[0]["params"]:
            momentum = self.state[p].setdefault("momentum", torch.zeros_like(p)).mul_(0.92).add_(p.grad)
            update = p.grad.add(momentum, alpha=0.92).flatten(1)
            tall = update.shape[0] > update.shape[1]
            x = (update.T if tall else update) / (update.norm() + 1e-7)
            with _fast_arithmetic():
                for _ in range(4):
                    gram = x @ x.T
                    x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
            p.mul_(1 - 0.03 * rate).add_((x.T if tall else x).reshape(p.shape), alpha=-rate)


def _fast_arithmetic() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=bool(torch.cpu.get_capabilities().get("avx512_bf16")))


@dataclass
class Task(Generic[Batch]):
    network: nn.Module
    # batch makes the batch of a step.
    batch: Callable[[int], Batch]
    loss: Callable[[nn.Module, Batch], Tensor]
    # report says how the network does on lines that it is not trained on.
    report: Callable[[], str]


class _Batches(Dataset[Batch]):
    def __init__(self, task: Task[Batch], seed: int) -> None:
        self.task, self.seed = task, seed

    def __getitem__(self, step: int) -> Batch:
        random.seed(f"{self.seed} {step}")
        return self.task.batch(step)


def train(task: Task[Batch], run: Run) -> None:
    """Trains from the checkpoint, if there is one. A second process makes the batches."""
    network = task.network
    optimisers, first = _optimisers(network), 0
    rates = [o.param_groups[0]["lr"] * run.rate for o in optimisers]
    if run.checkpoint.exists():
        saved = torch.load(run.checkpoint)
        network.load_state_dict(saved["network"])
        first = saved["step"]
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
    total, started = 0.0, time.process_time()
    todo = range(first, min(run.steps, run.until))
    batches = DataLoader(
        _Batches(task, run.seed),
        batch_size=None,
        sampler=todo,
        num_workers=1,
        prefetch_factor=16,
        multiprocessing_context="fork",
    )
    for step, batch in zip(todo, batches, strict=True):
        share = min((step + 1) / _WARM_UP, 1, (1 - step / run.steps) / run.decay)
        with _fast_arithmetic():
            cost = task.loss(network, batch)
        network.zero_grad()
        torch.autograd.backward(cost)
        nn.utils.clip_grad_norm_(network.parameters(), 2)
        for optimiser, rate in zip(optimisers, rates, strict=True):
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        total += cost.item()
        if (step + 1) % _REPORT_EVERY == 0 or step == todo[-1]:
            network.eval()
            steps = step + 1 - first
            print(
                f"step {step + 1} of {run.steps}: loss {total / steps:.4f}, {(time.process_time() - started) / steps:.3f} s a step. {task.report()}",
                flush=True,
            )
            network.train()
            first, total, started = step + 1, 0.0, time.process_time()
            unfinished = run.checkpoint.with_suffix(".part")
            torch.save(
                {"network": network.state_dict(), "optimisers": [o.state_dict() for o in optimisers], "step": first},
                unfinished,
            )
            unfinished.replace(run.checkpoint)
