"""`python -m facespan`."""

import sys

from facespan.cli.main import main

sys.exit(main())
