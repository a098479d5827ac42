"""Watch cameras and tell a controller who is there, keep a door, or guide a robot.

Reports each face when it appears, when its verdict changes and when it leaves. A file plays in real
time, and the command ends with it. Ctrl-C or SIGTERM stops it, and SIGHUP reloads --config.
"""

from __future__ import annotations

import argparse
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from facespan.cli.common.options import recognizer_class
from facespan.cli.common.output import DONE, Output
from facespan.cli.running import journal, run_options
from firmware_host.home import default_home

if TYPE_CHECKING:
    from facespan.recognizer import Recognizer
    from firmware_host.service.settings import Settings

add_arguments = run_options.add_arguments


def run(args: argparse.Namespace, output: Output) -> int:
    journal.set_up_logging()
    # Before NumPy loads. Our matrices are small, and OpenBLAS's threads spin after each call.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    hangups: list[None] = []
    # Dying at once would leave a relay on, so whatever a terminal sends is an orderly stop.
    stops: tuple[signal.Signals, ...] = signal.SIGINT, signal.SIGTERM, signal.SIGQUIT
    reloads = (signal.SIGHUP,) if args.config else ()
    if not reloads and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as nohup leaves it
        stops += (signal.SIGHUP,)
    # Compiling cannot be interrupted politely, and until it ends there is nothing to finish.
    with (
        _on(stops, lambda: os._exit(DONE)),
        _on(reloads, lambda: hangups.append(None)),
        ExitStack() as stack,
    ):
        settings = run_options.settings(args)
        from firmware_host.service.runner import Runner

        home = args.home or default_home()
        reread = partial(run_options.settings, args)
        recognize = partial(warm_recognizer, home)
        runner = Runner(home, settings, recognize, reread, configured=bool(args.config))
        stack.enter_context(runner)
        service = runner.service
        service.record, service.show = args.record, args.show
        printer = journal.Printer(service, output)
        stack.enter_context(service.news.subscribe(printer))
        stack.enter_context(service.robot_news.subscribe(printer.robot_news))

        def suspend() -> None:
            if service.settings.mode != "door":  # whose relay would stay as it is
                os.kill(os.getpid(), signal.SIGSTOP)

        stack.enter_context(_on((signal.SIGTSTP,), suspend))

        def announce() -> None:
            states = (
                f"{'waiting for' if camera.fault else 'watching'} {camera.source}"
                for camera in service.health().cameras.values()
            )
            output.note(f"ready: {', '.join(states)}")

        with _on(stops, runner.stop), _on(reloads, runner.reload), stack.pop_all():
            if hangups:
                runner.reload()
            runner.run(announce)
    return DONE


def warm_recognizer(home: Path, settings: Settings) -> Recognizer:
    with ExitStack() as stack:
        recognizer = recognizer_class()(
            home,
            pack=settings.pack,
            stranger_rate=settings.stranger_rate,
            liveness=settings.checks_liveness,
            cameras=settings.mountings(),
            rigs=settings.rigs().values(),
        )
        stack.enter_context(recognizer).warm_up()
        stack.pop_all()
    return recognizer


@contextmanager
def _on(numbers: tuple[signal.Signals, ...], action: Callable[[], None]) -> Iterator[None]:
    previous = [signal.signal(number, lambda *_: action()) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)
