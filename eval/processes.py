"""The time and peak memory of a whole process, on Linux."""

import compileall
import json
import resource
import subprocess
import sys
import sysconfig
import time
from functools import cache
from pathlib import Path


@cache
def _compile_modules() -> None:
    """As pip does for a user. Uncompiled, a library takes twice as long to import."""
    for folder in (sysconfig.get_path("purelib"), Path(__file__).parents[1] / "ende"):
        compileall.compile_dir(folder, quiet=2)


def measured(*command: object) -> dict[str, float]:
    """Through a small go-between, since a child's peak memory starts from its parent's."""
    _compile_modules()
    run = subprocess.run([sys.executable, __file__, *map(str, command)], capture_output=True, text=True)
    if run.returncode:
        sys.exit(run.stderr)
    return json.loads(run.stdout)


def ende(*arguments: object) -> dict[str, float]:
    return measured(sys.executable, "-m", "ende", *arguments)


if __name__ == "__main__":
    started = time.perf_counter()
    subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
    seconds, usage = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    figures = {"seconds": seconds, "cpu_seconds": usage.ru_utime + usage.ru_stime, "gb": usage.ru_maxrss * 1024 / 1e9}
    print(json.dumps({name: round(figure, 2) for name, figure in figures.items()}))
