import sys
from pathlib import Path

from bench.paths import search_last

if __name__ == "__main__":
    search_last(Path.cwd())
    from bench.identify.command import main

    sys.exit(main())
