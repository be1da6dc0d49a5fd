import sys

from dentspec.cli import main

sys.exit(main())
