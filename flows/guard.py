"""`python -m flows.guard COMMAND...` runs it, and ends it and its children when the owner goes."""

import os
import subprocess
import sys

from tasks.runtime.watchdog import OWNER, exit_with, kill_with_descendants

if __name__ == "__main__":
    exit_with(int(os.environ[OWNER]), lambda: kill_with_descendants(os.getpid()))
    sys.exit(subprocess.call(sys.argv[1:]))
