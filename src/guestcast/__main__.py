"""`python -m guestcast`."""

import sys

from guestcast.cli.main import main

sys.exit(main())
