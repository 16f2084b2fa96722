"""A training stage as several processes under torchrun.

They meet through files in the workspace, since torchrun's TCP store listens on every interface.
"""

import os
import subprocess
import sys
from pathlib import Path

from tasks.runtime.watchdog import OWNER, exit_with

RENDEZVOUS = "rendezvous"
"""A folder among a running stage's staged outputs."""
MEETING = "MMPRED_RENDEZVOUS"
IS_WORKER = MEETING in os.environ and "RANK" in os.environ
RANK = int(os.environ["RANK"]) if IS_WORKER else 0
LOCAL_RANK = int(os.environ["LOCAL_RANK"]) if IS_WORKER else 0
WORLD = int(os.environ["WORLD_SIZE"]) if IS_WORKER else 1


def torchrun(stage: str, meeting: Path, processes: int, machines: int) -> str | None:
    """Run this machine's share of the workers. If they fail, returns what they complained of."""
    import torch  # Stages that do not train import this module too.

    command = [sys.executable, "-m", "tasks.runtime.ranks", f"--nnodes={machines}"]
    command += [f"--nproc-per-node={processes}", "--local-addr=127.0.0.1", "--rdzv-backend=c10d"]
    command += ["--rdzv-conf=store_type=file", f"--rdzv-endpoint={meeting / 'agents'}"]
    threads = max(1, torch.get_num_threads() // processes)
    environment = {"OMP_NUM_THREADS": str(threads)} | os.environ
    environment |= {MEETING: (meeting / "workers").absolute().as_uri(), OWNER: str(os.getpid())}
    environment["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"
    if machines == 1:
        environment |= {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}
    result = subprocess.run(
        [*command, "-m", f"tasks.{stage}"], env=environment, stderr=subprocess.PIPE, text=True
    )
    return result.stderr if result.returncode else None


if __name__ == "__main__":  # torchrun itself, but it does not outlive the stage.
    from torch.distributed.run import main

    exit_with(int(os.environ[OWNER]))
    main()
