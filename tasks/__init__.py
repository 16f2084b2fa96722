"""What the pipeline's stages do: one module per stage, files in and files out."""

import time

IMPORTED_AT = time.time()
"""Code that was edited after this may differ from the code that is running."""
