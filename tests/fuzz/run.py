"""Fuzz a reader: every input must give a result or a `FaircError`, quickly and in little memory.

    python -m tests.fuzz.run {program,condition,table} [--seconds 120] [--seed 0] [--replay FILE]

The inputs run in a second process, so that a crash or a hang is a finding like any other. The
smallest input for each fault is kept in a temporary folder. Needs Linux.
"""

import argparse
import multiprocessing
import os
import random
import resource
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

from fairc.errors import FaircError
from tests.fuzz import conditions, programs, tables

TARGETS = {"program": programs, "condition": conditions, "table": tables}
SLOW_SECONDS = 3
HANG_SECONDS = 15
MOST_MEMORY = 1 << 30
# A backstop that spares the machine. Libraries reserve far more than they use.
MOST_ADDRESSES = 8 << 30


def accepts(target, content, folder):
    """Whether the input gave a result and not a `FaircError`. Anything else is raised."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        try:
            target.check(content, folder)
        except FaircError:
            return False
    return True


def _serve(name, pipe, near, folder):
    near.close()  # Or this process would outlive a runner that is killed.
    resource.setrlimit(resource.RLIMIT_AS, (MOST_ADDRESSES, MOST_ADDRESSES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.environ["RUST_BACKTRACE"] = "0"
    while True:
        content, start = pipe.recv_bytes(), time.process_time()
        try:
            outcome = "accepted" if accepts(TARGETS[name], content, folder) else "refused"
        except BaseException as error:  # A panic in Rust is no Exception.
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if "/fairc/" in frame.filename] or frames
            outcome = f"{type(error).__name__} at {Path(own[-1].filename).name}:{own[-1].lineno}"
        seconds = time.process_time() - start
        if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10 > MOST_MEMORY:
            outcome = "memory"
        elif seconds > SLOW_SECONDS:
            outcome = "slow"
        pipe.send((outcome, seconds))


class Worker:
    def __init__(self, name, folder):
        self.pipe, far = multiprocessing.Pipe()
        context = multiprocessing.get_context("fork")
        arguments = name, far, self.pipe, folder
        self.process = context.Process(target=_serve, args=arguments, daemon=True)
        self.process.start()
        far.close()

    def run(self, content):
        """The outcome, and the CPU seconds that it took."""
        self.pipe.send_bytes(content)
        try:
            return self.pipe.recv() if self.pipe.poll(HANG_SECONDS) else ("hang", HANG_SECONDS)
        except EOFError:
            return "crash", 0

    def stop(self):
        self.process.kill()
        self.process.join()


def fuzz(name, seconds, seed, folder):
    """Prints each fault as it is found, and returns the file of each."""
    rng, worker = random.Random(seed), Worker(name, folder)
    faults, count, accepted, spent = {}, 0, 0, 0.0
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        content = TARGETS[name].generate(rng)
        outcome, took = worker.run(content)
        count, accepted, spent = count + 1, accepted + (outcome == "accepted"), spent + took
        if outcome in ("accepted", "refused"):
            continue
        if outcome in ("slow", "hang", "crash", "memory"):
            worker.stop()
            worker = Worker(name, folder)
            outcome += f" on input {count}"
        if outcome not in faults:
            faults[outcome] = folder / f"fault-{len(faults) + 1}"
            print(f"{faults[outcome]}: {outcome}", flush=True)
        elif len(content) >= faults[outcome].stat().st_size:
            continue
        faults[outcome].write_bytes(content)
    worker.stop()
    print(f"{count:,} inputs in {spent:.0f} s of CPU: {accepted:,} accepted, {len(faults)} faults")
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=120, help="how long to run")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--replay", type=Path, help="run one kept input, with its traceback")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.replay:
            TARGETS[options.target].check(options.replay.read_bytes(), Path(scratch))
            return 0
    folder = Path(tempfile.mkdtemp(prefix=f"fuzz-{options.target}-"))
    return 1 if fuzz(options.target, options.seconds, options.seed, folder) else 0


if __name__ == "__main__":
    sys.exit(main())
