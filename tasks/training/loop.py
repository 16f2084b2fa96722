"""The training loop. A network brings a loss and a validation score; the rest is here."""

import math
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Generic, TypeVar

import torch
from rich.console import Console
from rich.progress import Progress
from torch import Tensor, nn

from mmpred_models.core.errors import InputError
from tasks.runtime.stage import Stage
from tasks.training.checkpoint import TrainingState
from tasks.training.hardware import fastest_dtype
from tasks.training.recipe import Recipe
from tasks.training.windows import Windows

VALIDATION_WINDOWS = 2000
FINITE_CHECK_STEPS = 20
"""Reading the loss makes the CPU wait for a GPU, so it is not done at every step."""

Network = TypeVar("Network", bound=nn.Module)


@dataclass(frozen=True)
class Lesson(Generic[Network]):
    network: Network
    loss: Callable[[Network, Tensor], Tensor]
    """The mean loss on the training windows with these numbers."""
    errors: Callable[[Network, Tensor], Tensor]
    """The error on each of the validation windows with these numbers. Lower is better."""
    error_name: str


def seed_everything(*keys: object) -> None:
    """Each epoch has a seed of its own, so a resumed run draws what an undisturbed one would."""
    torch.manual_seed(zlib.crc32(repr(keys).encode()))


class Trainer(Generic[Network]):
    def __init__(
        self, stage: Stage, lesson: Lesson[Network], windows: Windows, recipe: Recipe
    ) -> None:
        self.stage, self.lesson, self.recipe, self.device = stage, lesson, recipe, windows.device
        self.state = TrainingState(lesson.network, recipe, self.device)
        self.mixed = recipe.bfloat16 and fastest_dtype(self.device) == torch.bfloat16
        self.training, validation = windows.split("train"), windows.split("validation")
        most = min(VALIDATION_WINDOWS, recipe.max_windows or VALIDATION_WINDOWS)
        self.validation = validation[:: math.ceil(len(validation) / most)]
        self.steps_per_epoch = math.ceil(len(self.training[: recipe.max_windows]) / recipe.batch)
        self.parameters = list(lesson.network.parameters())
        self.averages = list(self.state.average.parameters())

    def fit(self) -> TrainingState:
        """Train, or carry on training. The state's `best` is the best average on validation."""
        state, recipe, checkpoint = self.state, self.recipe, self.stage.resume / "state.safetensors"
        if checkpoint.exists():
            state.restore(checkpoint)
            self.stage.log(f"Resuming after epoch {state.epochs_done}")
        else:  # A refiner, or a model being fine-tuned, may be at its best before any step.
            state.record(math.nan, self._validate())
        first_epoch, started = state.epochs_done, time.monotonic()
        console = Console()
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            bar = progress.add_task(
                self.stage.name,
                total=recipe.epochs * self.steps_per_epoch,
                completed=first_epoch * self.steps_per_epoch,
            )
            while state.epochs_done < recipe.epochs:
                loss = self._train_epoch(lambda: progress.advance(bar))
                state.epochs_done += 1
                to_go = recipe.epochs - state.epochs_done
                line = f"Epoch {state.epochs_done}/{recipe.epochs}: loss {loss:.4f}"
                if to_go % recipe.validate_every == 0:
                    state.record(loss, score := self._validate())
                    line += f", validation {self.lesson.error_name} {score:.4g}"
                state.save(checkpoint)
                epoch_s = (time.monotonic() - started) / (state.epochs_done - first_epoch)
                self.stage.log(f"{line}, {timedelta(seconds=round(epoch_s * to_go))} left")
        return state

    def _train_epoch(self, advance: Callable[[], None]) -> float:
        epoch, recipe = self.state.epochs_done, self.recipe
        seed_everything(self.stage.setting("seed"), self.stage.name, epoch)
        self.lesson.network.train()
        order = self.training[torch.randperm(len(self.training))[: recipe.max_windows]]
        total = torch.zeros((), device=self.device)
        for index, numbers in enumerate(order.tensor_split(self.steps_per_epoch)):
            total += self._step(numbers, epoch * self.steps_per_epoch + index)
            if index % FINITE_CHECK_STEPS == 0:
                self._finite("loss", float(total))
            advance()
        return self._finite("loss", float(total) / self.steps_per_epoch)

    def _step(self, numbers: Tensor, step: int) -> Tensor:
        recipe = self.recipe
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.mixed):
            loss = self.lesson.loss(self.lesson.network, numbers)
        loss.backward()
        if recipe.clip:
            nn.utils.clip_grad_norm_(self.parameters, recipe.clip, foreach=True)
        for optimiser in self.state.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = recipe.rate(step / (recipe.epochs * self.steps_per_epoch))
            optimiser.step()
            optimiser.zero_grad()
        # The average forgets quickly at first, or a short run would end near its random start.
        memory = min(recipe.ema, step / (step + 9))
        with torch.no_grad():
            torch._foreach_lerp_(self.averages, self.parameters, 1 - memory)  # type: ignore[arg-type]
        return loss.detach()

    @torch.no_grad()
    def _validate(self) -> float:
        seed_everything(self.stage.setting("seed"), "validation")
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
