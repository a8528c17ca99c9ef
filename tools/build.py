"""Build the site afresh, and fail on any warning."""

import shutil
import signal

from jupyter_book.cli.main import main

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # End at once, with no traceback.
    shutil.rmtree("_build/html", ignore_errors=True)
    main(["build", ".", "-W", "--keep-going", "--all"])
