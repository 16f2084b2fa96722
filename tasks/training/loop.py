"""The training loop. A network brings a loss and a validation score; the rest is here."""

import math
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Generic, TypeVar

import torch
from rich.console import Console
from rich.progress import Progress
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from mmpred_models.errors import InputError
from tasks.runtime.ranks import RANK, WORLD
from tasks.runtime.stage import Stage
from tasks.training.checkpoint import TrainingState
from tasks.training.hardware import fastest_dtype, working_seconds
from tasks.training.parallel import agreed, shared_loss
from tasks.training.recipe import Recipe
from tasks.training.windows import Windows

FINITE_CHECK_STEPS = 20
"""Reading the loss makes the CPU wait for a GPU, so it is not done at every step."""
LEAST_GAIN = 0.02
"""An optional network's smaller gain on validation may be chance, and become a loss on new data."""

Network = TypeVar("Network", bound=nn.Module)


@dataclass(frozen=True)
class Lesson(Generic[Network]):
    network: Network
    loss: Callable[[Network, Tensor], Tensor]
    """The mean loss on the training windows with these numbers."""
    errors: Callable[[Network, Tensor], Tensor]
    """The error on each of the validation windows with these numbers. Lower is better."""
    error_name: str
    errors_without: Callable[[Tensor], Tensor] | None = None
    """Likewise without the network, if it is optional. It is kept only where it lowers them."""
    begin: Callable[[Network, Network], None] | None = None
    """Is given the network as it starts, and the one that will hold its moving average."""


def seed_of(*keys: object) -> int:
    return zlib.crc32(repr(keys).encode())


def seed_everything(*keys: object) -> None:
    """Each epoch has a seed of its own, so a resumed run draws what an undisturbed one would."""
    torch.manual_seed(seed_of(*keys))


class Trainer(Generic[Network]):
    def __init__(
        self, stage: Stage, lesson: Lesson[Network], windows: Windows, recipe: Recipe
    ) -> None:
        self.stage, self.lesson, self.recipe, self.device = stage, lesson, recipe, windows.device
        self.state = TrainingState(lesson.network, recipe, self.device)
        if lesson.begin:
            lesson.begin(lesson.network, self.state.average)  # type: ignore[arg-type]
        self.mixed = recipe.bfloat16 and fastest_dtype(self.device) == torch.bfloat16
        self.windows = windows
        self.validation = windows.choosing(recipe.validation_windows)
        self.loss = shared_loss(lesson.network, lesson.loss)
        self.parameters = list(lesson.network.parameters())
        self.averages = list(self.state.average.parameters())

    def fit(self) -> TrainingState:
        """Train, or carry on training. The state's `best` is the best average on validation."""
        state, recipe = self.state, self.recipe
        checkpoint = self.stage.resume / f"{self.windows.twin_folder}state.safetensors"
        if checkpoint.exists():
            state.restore(checkpoint)
            self.stage.log(f"Resuming after epoch {state.epochs_done}")
        elif RANK == 0:  # A refiner, or a model being fine-tuned, may start at its best.
            state.record(math.nan, self._validate())
        first_epoch, started = state.epochs_done, time.monotonic()
        with Progress(transient=True, disable=WORLD > 1 or not Console().is_terminal) as progress:
            bar = progress.add_task(self.stage.name, total=1)
            while state.epochs_done < recipe.epochs:
                loss = self._train_epoch(lambda done: progress.update(bar, completed=done))
                state.epochs_done += 1
                if RANK != 0:
                    continue
                to_go = recipe.epochs - state.epochs_done
                line = f"Epoch {state.epochs_done}/{recipe.epochs}: loss {loss:.4f}"
                if to_go % recipe.validate_every == 0:
                    state.record(loss, score := self._validate())
                    line += f", validation {self.lesson.error_name} {score:.4g}"
                state.save(checkpoint)
                epoch_s = (time.monotonic() - started) / (state.epochs_done - first_epoch)
                self.stage.log(f"{line}, {timedelta(seconds=round(epoch_s * to_go))} left")
        return state

    @torch.no_grad()
    def is_worth_running(self) -> bool:
        if (without := self.lesson.errors_without) is None:
            return True
        errors = torch.cat(
            [without(numbers) for numbers in self.validation.split(self.recipe.batch)]
        )
        return self.state.best_score < (1 - LEAST_GAIN) * float(errors.mean())

    def _pass(self, shuffler: torch.Generator) -> tuple[Tensor, ...]:
        order = self.windows.training_order(shuffler)[: self.recipe.max_windows]
        return order.tensor_split(math.ceil(len(order) / self.recipe.batch))

    def _epoch(self, shuffler: torch.Generator) -> Iterator[tuple[Tensor, float]]:
        """Batches, each with the share of the epoch that comes before it."""
        if self.recipe.minutes is None:
            batches = self._pass(shuffler)
            yield from ((numbers, index / len(batches)) for index, numbers in enumerate(batches))
            return
        seconds = 60 * self.recipe.minutes / self.recipe.epochs
        started, share = working_seconds(self.device), 0.0
        while True:
            for numbers in self._pass(shuffler):
                yield numbers, share
                share = agreed((working_seconds(self.device) - started) / seconds, self.device)
                if share >= 1:
                    return

    def _train_epoch(self, show: Callable[[float], None]) -> float:
        state, started = self.state, working_seconds(self.device)
        # Processes draw the same batches, but each its own noise.
        keys = self.stage.settings["seed"], self.stage.name, state.epochs_done
        seed_everything(*keys, RANK)
        self.lesson.network.train()
        total, steps = torch.zeros((), device=self.device), 0
        for numbers, share in self._epoch(torch.Generator().manual_seed(seed_of(*keys))):
            show(done := (state.epochs_done + share) / self.recipe.epochs)
            total += self._step(numbers, done)
            if steps % FINITE_CHECK_STEPS == 0:
                self._finite("loss", float(total))
            steps += 1
        loss = self._finite("loss", float(total) / steps)
        state.seconds += working_seconds(self.device) - started
        return loss

    def _step(self, numbers: Tensor, done: float) -> Tensor:
        recipe, step = self.recipe, self.state.steps_done
        self.state.steps_done += 1
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.mixed):
            loss = self.loss(numbers)
        loss.backward()
        if recipe.clip:
            nn.utils.clip_grad_norm_(self.parameters, recipe.clip, foreach=True)
        self.state.optimiser.step(recipe.rate(done))
        # The average forgets quickly at first, or a short run would end near its random start.
        memory = min(recipe.ema, step / (step + 9))
        get_ema_multi_avg_fn(memory)(self.averages, self.parameters, None)
        return loss.detach()

    @torch.no_grad()
    def _validate(self) -> float:
        seed_everything(self.stage.settings["seed"], "validation")
        for kept, live in zip(
            self.state.average.buffers(), self.lesson.network.buffers(), strict=True
        ):
            kept.copy_(live)  # Batch statistics are running averages already.
        batches = self.validation.split(self.recipe.batch)
        errors = [self.lesson.errors(self.state.average, numbers) for numbers in batches]  # type: ignore[arg-type]
        return self._finite("validation error", float(torch.cat(errors).mean()))

    def _finite(self, what: str, value: float) -> float:
        if not math.isfinite(value):
            raise InputError(
                f"{self.stage.name} diverged in epoch {self.state.epochs_done + 1}: its {what} is "
                f"{value}. Lower its training.lr (now {self.recipe.lr:g}), or set training.clip."
            )
        return value
