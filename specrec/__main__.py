import sys

from specrec.cli import main

sys.exit(main())
