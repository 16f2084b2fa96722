"""`python -m flows.guard COMMAND...` runs it, and ends it and its children when the owner goes.

Start this as the leader of a new session: its process group is what gets killed.
"""

import os
import signal
import subprocess
import sys

from tasks.runtime.watchdog import OWNER, exit_with

if __name__ == "__main__":
    exit_with(int(os.environ[OWNER]), lambda: os.killpg(os.getpid(), signal.SIGKILL))
    sys.exit(subprocess.call(sys.argv[1:]))
