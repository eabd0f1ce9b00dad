"""`make fixtures`: writes this release's folder anew. Leave alone the folder of one that has been released."""

import os
import tempfile
from importlib.metadata import version
from pathlib import Path

from dashboard import startup
from tests.support.server import clean_environment

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        settings = clean_environment(SCHEDSCOPE_HOME=home)
        os.environ.clear()
        os.environ.update(settings)
        startup.prepare()
        from tests.compatibility import making

        making.write(Path(__file__).parent / version("schedscope"))
