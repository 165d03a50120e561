"""The `econ` command."""

import gc
import logging
import sys
import warnings
from collections.abc import Sequence

import typer

from econ_baselines.commands._benchmark import score, suite
from econ_baselines.commands.bench import bench
from econ_baselines.commands.compare import compare
from econ_baselines.commands.evaluate import evaluate
from econ_baselines.commands.exploit import exploit
from econ_baselines.commands.listing import listing
from econ_baselines.commands.play import play
from econ_baselines.commands.report import report
from econ_baselines.commands.serve import serve
from econ_baselines.commands.train import train

_EXTRAS = {
    "train": ("filelock", "sb3_contrib", "stable_baselines3", "tensorboard", "torch"),
    "report": ("jinja2", "markupsafe", "matplotlib", "pyarrow"),
    "play": ("segno", "starlette", "uvicorn", "websockets"),
    "s3": ("boto3", "botocore"),
    "cluster": ("dask", "distributed"),
}

app = typer.Typer(
    help="Train, evaluate and watch agents in economic gridworlds.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("list")(listing)
for command in train, evaluate, exploit, play, serve, compare, report, score, suite, bench:
    app.command()(command)


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar takes sys.stderr over.
        print("warning: " * (record.levelno >= logging.WARNING) + record.getMessage(), file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run `econ`. Results go to standard output, and progress, warnings and errors to standard error."""
    log, handler = logging.getLogger("econ_baselines"), _ToStderr()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    if "" not in sys.path:
        sys.path.append("")  # `module:name` may be in the current folder
    if arguments is None and sys.argv[1:2] in (["evaluate"], ["play"]):
        gc.disable()  # They end after one episode, and collecting what Numba leaves would only delay that.
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *source, **more: log.warning("%s", message)
            app(arguments, prog_name="econ")
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        extra = next((extra for extra, packages in _EXTRAS.items() if package in packages), None)
        _fail(f"this needs {package}: pip install '.[{extra}]'" if extra else error)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error)
    except (ValueError, TypeError, MemoryError) as error:
        _fail(error)
    finally:
        log.removeHandler(handler)
        if arguments is None:
            gc.freeze()  # The process is ending, and need not search Numba's objects for garbage.


def _fail(cause: object) -> None:
    print("error:", *(str(cause) or repr(cause)).split(), file=sys.stderr)
    sys.exit(1)


if __name__ == "__main__":
    main()
