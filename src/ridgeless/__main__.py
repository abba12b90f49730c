"""`python -m ridgeless`."""

import sys

from ridgeless.cli import main

if __name__ == "__main__":
    sys.exit(main())
