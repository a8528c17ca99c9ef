"""Install everything into .venv, then build, test or open the book.

Needs only Python, from 3.11 to 3.14. Further arguments go to the command's program.
"""

import argparse
import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
SITE_STAMP = ROOT / "_build" / "site.stamp"
LAB = ("-m", "jupyterlab", "book", "--LabApp.default_url=/lab/tree/start.md")
LAB_SETTINGS = {"JUPYTER_CONFIG_PATH": str(ROOT / "scripts" / "jupyter")}
# Some locked packages have no wheels for these.
UNSUPPORTED = {
    "darwin x86_64": "Intel Macs (or an Intel build of Python under Rosetta)",
    "win-arm64": "ARM builds of Python for Windows",
    "musl": "Linux with musl, such as Alpine",
}
DIE_QUIETLY = "import signal; signal.signal(signal.SIGINT, signal.SIG_DFL); "
# Otherwise each notebook that starts before a kernel is cached compiles it again.
COMPILE = (
    "import uoslib; uoslib.l1_code([[1]], [[1]]); "
    "uoslib.lasso_code([[1] * 64], [[1] * 64], alpha=0.1)"
)


# Annotations are quoted where an older Python would fail before it could be refused.
def refusal(version: "tuple[int, int]", system: str) -> "str | None":
    """Why the lock cannot be installed here, if that is known."""
    if not (3, 11) <= version <= (3, 14):
        return "This project needs Python 3.11 to 3.14, not {}.{}.".format(*version)
    for sign, name in UNSUPPORTED.items():
        if sign in system:
            return f"The locked packages do not install on {name}."
    return None


def call(*arguments: str, **variables: str) -> None:
    """Run ``python <arguments>`` in the environment, and stop if it fails."""
    env = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ.get('PATH', '')}"}
    env.pop("MPLBACKEND", None)  # Any other backend leaves notebooks without figures.
    # Set in many containers, it would make each kernel compile every library again.
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [str(BIN / "python"), *arguments]
    # Ctrl-C reaches the program too. It decides whether to stop: JupyterLab asks first.
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    status = subprocess.call(command, cwd=ROOT, env=env | variables)
    signal.signal(signal.SIGINT, previous)
    if status == -signal.SIGINT:
        raise KeyboardInterrupt
    if status:
        sys.exit(status)


def run(module: str, *arguments: str) -> None:
    """As ``python -m``, except that Ctrl-C ends it at once and without a traceback."""
    main = f"import runpy; runpy.run_module({module!r}, None, '__main__', True)"
    call("-c", DIE_QUIETLY + main, *arguments)


def digest(paths: "Iterable[Path]") -> str:
    contents = (bytes(path) + path.read_bytes() for path in sorted(paths))
    return hashlib.sha256(b"".join(contents)).hexdigest()


def is_current(stamp: Path, value: str) -> bool:
    return stamp.exists() and stamp.read_text() == value


def install(*requirements: str) -> None:
    run("uv", "pip", "install", "-q", "--python", str(VENV), *requirements)


def set_up() -> None:
    """Create the environment if the lock has changed."""
    stamp = VENV / "lock.stamp"
    lock = digest([ROOT / "requirements.txt", ROOT / "pyproject.toml"])
    if not is_current(stamp, lock):
        print("Installing into .venv (about 1.5 GB) ...", flush=True)
        if not shutil.which("pip", path=BIN):
            venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        run("pip", "install", "-q", "uv")
        install("-r", "requirements.txt")
        stamp.write_text(lock)


def compile_kernels() -> None:
    call("-c", DIE_QUIETLY + COMPILE)


def site_sources() -> str:
    folders = (ROOT / name for name in ("book", "uoslib", "_ext", "scripts"))
    files = [path for folder in folders for path in folder.rglob("*.*")]
    files += [ROOT / name for name in ("_config.yml", "_toc.yml", "requirements.txt")]
    generated = {"__pycache__", ".ipynb_checkpoints", "start.md"}
    sources = digest(f for f in files if f.is_file() and generated.isdisjoint(f.parts))
    return sources + os.environ.get("BOOK_REPOSITORY", "")


def build(outputs: str, *options: str) -> None:
    """Build the site from "fresh" or "stored" outputs, and record which."""
    SITE_STAMP.unlink(missing_ok=True)
    shutil.rmtree(ROOT / "_build" / "html", ignore_errors=True)
    stamp = outputs + site_sources()
    main = DIE_QUIETLY + "from jupyter_book.cli.main import main; main()"
    strict, stored = ("-W", "--keep-going", "--all"), "1" * (outputs == "stored")
    call("-c", main, "build", ".", *strict, *options, BOOK_STORED=stored)
    SITE_STAMP.write_text(stamp)


def is_built(outputs: str) -> bool:
    return is_current(SITE_STAMP, outputs + site_sources())


def read(*options: str) -> None:
    """build _build/html from the stored outputs, without running anything"""
    build("stored", *options)


def site(*options: str) -> None:
    """execute every notebook and build _build/html"""
    compile_kernels()
    build("fresh", *options)


def test(*options: str) -> None:
    """run ruff, mypy, pytest, strict nbval and, given Chromium, the site's checks"""
    sys.path.insert(0, str(ROOT))
    from scripts.browser import NO_BROWSER, find_browser

    run("ruff", "check", ".")
    run("ruff", "format", "--check", ".")
    # mypy takes the core that the next two steps leave idle.
    mypy = [str(BIN / "python"), "-m", "mypy"]
    with subprocess.Popen(mypy, cwd=ROOT, stdout=subprocess.PIPE, text=True) as types:
        compile_kernels()
        # nbval is what runs the chapters. The browser's checks need only the pages.
        if find_browser() and not (is_built("fresh") or is_built("stored")):
            read()
        print(types.communicate()[0], end="", flush=True)
    if types.returncode:
        sys.exit(types.returncode)
    suites = ("tests", "book")
    # A file stays with one worker, since a notebook's cells share a kernel.
    cores = ["-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"]
    cores += ["--no-loadscope-reorder"]  # It would leave the slowest files until last.
    call("-m", "pytest", "--nbval", "--nbval-current-env", *cores, *suites, *options)
    if not find_browser():
        print(f"SKIPPED the site's browser checks. {NO_BROWSER}")


def lab(*options: str) -> None:
    """open the notebooks in JupyterLab"""
    compile_kernels()
    run("scripts.contents")
    call(*LAB, *options, **LAB_SETTINGS)


def refresh(*notebooks: str) -> None:
    """rerun all chapters, or those named (theorem2), and store their outputs"""
    compile_kernels()
    run("scripts.refresh", *notebooks)


def bench(*options: str) -> None:
    """time the solver beside SPAMS, scikit-learn, HiGHS and cvxpy"""
    install("-r", "benchmarks/requirements.txt")
    run("benchmarks.speed", *options)


def pdf(*options: str) -> None:
    """print the whole book to _build/book.pdf (needs Chromium)"""
    run("scripts.browser")
    if not is_built("fresh"):
        site()
    run("scripts.pdf", *options)


def main() -> None:
    target = sysconfig.get_config_var("HOST_GNU_TYPE") or sysconfig.get_platform()
    reason = refusal(
        sys.version_info[:2], f"{sys.platform} {platform.machine()} {target}"
    )
    if reason:
        sys.exit(reason)
    commands = {f.__name__: f for f in (read, site, test, lab, refresh, bench, pdf)}
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"  {name:9}{f.__doc__}" for name, f in commands.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=commands)
    parser.add_argument("options", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    try:
        set_up()
        commands[arguments.command](*arguments.options)
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    main()
