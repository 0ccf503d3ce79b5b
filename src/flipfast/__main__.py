"""The entry point of `python -m flipfast`."""

import sys

from .cli import main

sys.exit(main())
