"""`python -m fairc`."""

import sys

from fairc.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
