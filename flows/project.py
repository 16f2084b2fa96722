"""A project: the folder with the user's params.yaml, raw data, extensions, cache and runs."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from flows.current import PROJECT, PROJECT_FILES, current_project
from mmpred_models.errors import InputError
from mmpred_models.settings.registry import EXTENSIONS
from tasks.project.upgrade import TEMPLATE, upgrade
from tasks.runtime.code import PACKAGES, package_folder
from tasks.runtime.stage import DISK_FULL
from tasks.runtime.workspace import GRAPH, PARAMS, content_of, digest
from tasks.settings.params_file import SHIPPED

LEAST_FREE_BYTES = 20 * 10**6
DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n"
WITHOUT_GIT = "    no_scm = true\n"
LINKED_CACHE = '[cache]\n    type = "hardlink,copy"\n'
"""Outputs share their bytes with the cache. With reflink in this list, DVC would take a stage's
new files for reflinks, and keep a second copy."""
EXTENSION_KINDS = ("datasets", "forecasters", "presets", "studies")


def enter_project() -> Path:
    """The current project, up to date, and with the environment that its stages need."""
    for package in ("dvc", "prefect", "mlflow"):  # A robot's install has none of them.
        if not find_spec(package):
            raise ModuleNotFoundError(name=package)
    if not (project := current_project()):
        raise InputError(
            f"{Path(os.environ.get(PROJECT, '.')).resolve()} is not an mmpred project: it needs "
            "dvc.yaml, params.yaml and .dvc. Change to one, or make one with `mmpred init DIR`."
        )
    if done := upgrade(project):
        print(done, file=sys.stderr)
    os.environ[PROJECT] = str(project)
    # Stages run as `python`, which must be this one even if its environment is not activated.
    programs = str(Path(sys.executable).parent)
    if os.get_exec_path()[0] != programs:
        os.environ["PATH"] = os.pathsep.join([programs, *os.get_exec_path()])
    return project


def code_folders(project: Path) -> dict[str, Path]:
    """What the project's stages import. A checkout has packages of its own."""
    own = {name: project / name for name in (*PACKAGES, EXTENSIONS) if (project / name).is_dir()}
    return {name: package_folder(name) for name in PACKAGES} | own


def runs_this_code(project: Path) -> bool:
    """Whether the project's stages are made of the packages that this process has imported."""
    folders = code_folders(project)
    return all(folders[name].samefile(package_folder(name)) for name in PACKAGES)


def code_digest(project: Path) -> str:
    return digest([*map(content_of, (*code_folders(project).values(), project / GRAPH))])


def check_room(folder: Path) -> None:
    """DVC's and Prefect's databases hang or fail obscurely on a full disk, so stop before that."""
    if shutil.disk_usage(folder).free < LEAST_FREE_BYTES:
        raise InputError(DISK_FULL)


def write_dvc_files(folder: Path, more_config: str) -> None:
    (folder / ".dvc").mkdir(parents=True)
    (folder / ".dvc/config").write_text(DVC_CONFIG + more_config)
    shutil.copyfile(TEMPLATE / "dvcignore", folder / ".dvcignore")


def _git(folder: Path, *arguments: str) -> bool:
    return not subprocess.run(["git", *arguments], cwd=folder, capture_output=True).returncode


def _start_history(folder: Path, files: list[str]) -> None:
    """`dvc exp` and `dvc metrics diff` need a commit. A user's repository stays theirs."""
    inside = _git(folder, "rev-parse", "--show-toplevel")
    if inside and not _git(folder, "check-ignore", GRAPH):
        return
    known = _git(folder, "var", "GIT_COMMITTER_IDENT")
    author = [] if known else ["-c", "user.name=mmpred", "-c", "user.email=mmpred@localhost"]
    for command in (["init"], ["add", *files], [*author, "commit", "-m", "Start a project"]):
        if not _git(folder, *command):
            print(f"`git {' '.join(command)}` failed. Commit before `dvc exp`.", file=sys.stderr)
            return


def init(folder: Path) -> None:
    if taken := [name for name in (*PROJECT_FILES, ".dvcignore") if os.path.lexists(folder / name)]:
        raise InputError(f"{folder} already has {', '.join(taken)}. Nothing was changed.")
    git = shutil.which("git")
    write_dvc_files(folder, ("" if git else WITHOUT_GIT) + LINKED_CACHE)
    for name in ("data/raw", *(f"{EXTENSIONS}/{kind}" for kind in EXTENSION_KINDS)):
        (folder / name).mkdir(parents=True, exist_ok=True)
    shutil.copyfile(TEMPLATE / GRAPH, folder / GRAPH)
    shutil.copyfile(SHIPPED / PARAMS, folder / PARAMS)
    with (folder / ".gitignore").open("a") as ignored:
        ignored.write("\n" * bool(ignored.tell()) + (TEMPLATE / "gitignore").read_text())
    (folder / ".dvc/.gitignore").write_text("/config.local\n/tmp\n/cache\n")
    if git:
        _start_history(folder, [GRAPH, PARAMS, ".dvc", ".dvcignore", ".gitignore"])
