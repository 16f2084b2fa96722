import importlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import time
from contextlib import chdir, closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
from ruamel.yaml import YAML

from flows import project as projects
from mmpred_models.body.poses import from_pelvis
from mmpred_models.body.skeleton import HUMAN36M
from mmpred_models.clouds.windowing import pad
from mmpred_models.model import Model
from mmpred_models.spec import DataSpec, Sensor, Source
from mmpred_radar.simulator.movements import EXERCISES, Person
from mmpred_radar.simulator.radar import Radar
from mmpred_radar.simulator.surroundings import Surroundings
from tasks.runtime.code import PACKAGES, package_folder
from tasks.runtime.stage import Stage
from tasks.runtime.workspace import PLANS, declarations, params_digest, read_plan
from tasks.runtime.yaml_files import read_yaml
from tasks.settings.layers import Layer
from tasks.settings.resolution import Resolution
from tasks.settings.variant import describe

ROOT = Path(__file__).parents[1]
STORED_MODEL = ROOT / "tests/format1/model"
TINY = str(ROOT / "tests/tiny.yaml")
SENSOR = Sensor(height_m=1.0, crop_m=1.6, recentre_beyond_m=0.4)
TRAINING = {"train_pose", "train_refine", "train_fdm", "train_forecaster", "train_sampler"}
NO_WALLS = Surroundings(side_walls_db=-99, back_wall_db=-99, floor_db=-99, ceiling_db=-99)


def real_data(name):
    path = Path(os.environ.get("MMPRED_REAL_DATA", ROOT.parent / "shared/data"), name)
    if not path.exists():
        pytest.skip(f"real data is absent: put {name} in the folder that MMPRED_REAL_DATA names")
    return path


def settings_of(dataset, presets=(), overrides=None):
    """Outside any project, so that the checkout's params.yaml has no say."""
    return Resolution.of(
        ROOT / "tests", presets, Layer("-S", {"dataset": dataset} | (overrides or {}))
    )


def tiny_params(*presets, **overrides):
    return settings_of("simulated", [*presets, TINY], overrides).values


def simulate(frames=9, movement="squat", seed=0, surroundings=None, **radar):
    """Clouds and poses. A take's first frame has no speed, and is left out."""
    rng = np.random.default_rng(seed)
    poses = Person.random(rng).perform(movement, frames + 1, 0.1, rng)
    return Radar(**radar).observe(poses, 0.1, rng, surroundings)[1:], poses[1:]


def radar_windows(count):
    clouds, _ = simulate(9 * count, points=45)
    return pad(clouds).reshape(count, 9, -1, 5)


def make_spec(**changes):
    pose = simulate(1)[1][0]
    source = Source(
        dataset="simulated",
        marks=["simulated"],
        home=[0.0, 2.2, 0.1],
        mean_pose=(pose - pose[0]).tolist(),
        plausible=[],
    )
    shapes = {"period_s": 0.1, "lead_in": 4, "history": 5, "future": 10, "points": 64} | changes
    return DataSpec(skeleton=HUMAN36M, sensor=SENSOR, source=source, **shapes)


def randomised(network):
    """Layers that start at zero would hide whatever feeds them."""
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.03 * torch.randn_like(parameter)
    return network.eval()


def random_model(params):
    torch.manual_seed(0)
    return randomised(Model(describe(params, make_spec()) | {"places": {}}))


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def stages_run_by_dvc(output):
    return set(re.findall(r"Running stage '(\w+)'", output))


class Project:
    """A project folder, driven from outside as a user would."""

    def __init__(self, path):
        self.path = path

    def create(self):
        projects.init(self.path)
        self.write_params(read_yaml(Path(TINY))["set"])
        return self

    def write_params(self, params):
        YAML().dump(params, self.path / "params.new")
        (self.path / "params.new").replace(self.path / "params.yaml")

    def set(self, **overrides):
        params = read_yaml(self.path / "params.yaml")
        self.write_params({key: params[key] for key in params if key not in overrides} | overrides)

    def own_code(self):
        """Give the project copies of the packages, which its stages run and a test may edit."""
        for name in PACKAGES:
            shutil.copytree(package_folder(name), self.path / name)

    def append(self, file, text="# edited\n"):
        assert (self.path / file).resolve().is_relative_to(self.path.resolve())
        with (self.path / file).open("a") as source:
            source.write(text)

    @contextmanager
    def start(self, *command, **options):
        """In a session of its own, so that a test can signal it as a terminal would."""
        output = self.path.parent / f"output-{time.monotonic_ns()}.txt"
        options["env"] = options.get("env", os.environ) | {"MMPRED_TEST": str(self.path)}
        with output.open("w") as file:
            process = subprocess.Popen(
                command, cwd=self.path, stdout=file, stderr=file, start_new_session=True, **options
            )
        process.output = output.read_text
        try:
            yield process
        except BaseException:
            print(process.output()[-3000:])
            self.stop()
            raise
        finally:
            process.kill()
            process.wait()

    def run(self, *command, fails=False, **options):
        with self.start(*command, **options) as process:
            assert (process.wait(500) != 0) == fails
        return process.output()

    def graph(self):
        return list(declarations(self.path))

    def stages(self, *names):
        """In this process and without DVC, which is much quicker."""
        with chdir(self.path):
            Path("logs").mkdir(exist_ok=True)
            planned = Path(PLANS).exists() and read_plan(Path(), "manifest")["params.yaml"]
            if planned != params_digest(Path()) and "manifest" not in names:
                names = ("manifest", *names)
            if "window" in names and "simulate" not in names and not Path("data/library").exists():
                at = names.index("window")
                names = (*names[:at], "simulate", "pretrain", *names[at:])
            for name in names:
                work = getattr(importlib.import_module(f"tasks.{name}"), name)
                Stage(declarations(Path())[name]).run(work)

    def processes(self):
        """Those that `start` began for this project, and all their descendants."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("MMPRED_TEST") == str(self.path):
                    found.append(process)
        return found

    def listening(self):
        """The addresses on which those processes accept connections."""
        found = []
        for process in self.processes():
            with suppress(psutil.Error):
                found += process.net_connections()
        return {each.laddr.ip for each in found if each.status == "LISTEN"}

    def stop(self):
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def text(self, file):
        with suppress(FileNotFoundError):
            return (self.path / file).read_text()
        return ""

    def json(self, file):
        return json.loads((self.path / file).read_text())

    def stages_run_in(self, run):
        return {log.stem for log in (self.path / "runs" / run / "logs").iterdir()}

    def mlflow_runs(self):
        with closing(sqlite3.connect(self.path / "mlflow.db")) as database:
            query = "select name, status from runs where lifecycle_stage = 'active' order by name"
            return database.execute(query).fetchall()


def motions(seeds, movements=EXERCISES):
    takes = [simulate(60, movement, seed)[1] for seed in seeds for movement in movements]
    return from_pelvis(torch.tensor(np.array(takes)).float()).view(-1, 10, 17, 3)
