import sys

from hoistway.cli import main

sys.exit(main())
