"""Times Texloom beside its peers and a plain copy, after checking it against the reference."""

from __future__ import annotations

import argparse
import dataclasses
import fnmatch
import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import changing
import contested
import costs
import frames
import lenses
import natives
import pixels
import resizing
import sampling
import stencils
import sweep
from costs import Figure
from machine import open_machine
from measure import Result, compile_ahead, describe, measure
from workload import LIBRARIES, Row

import median
import texloom as tx

COSTS = {**costs.COSTS, **changing.COSTS, **natives.COSTS}
_OPENCL_TARGET = 1.5
_PEER_PACKAGES = ("numpy", "scipy", "PIL", "cv2", "torch", "cupy", "cvcuda")

_ROWS = [
    *pixels.ROWS,
    *resizing.ROWS,
    *lenses.ROWS,
    *frames.ROWS,
    *sampling.ROWS,
    *median.ROWS,
    *stencils.ROWS,
    *contested.ROWS,
]


def default_devices() -> list[str]:
    """Returns the CPU, the first CUDA device, and that card through OpenCL."""
    present = tx.devices()
    if "cuda:0" not in present:
        return ["cpu"]
    same = [
        name for name in present if name.startswith("opencl") and present["cuda:0"] in present[name]
    ]
    return ["cuda:0", *same[:1], "cpu"]


def hardware() -> dict[str, str]:
    """Returns each device's description, with the CPU's model where the system tells it."""
    present, info = tx.devices(), Path("/proc/cpuinfo")
    if info.exists() and (model := re.search(r"model name\s*: (.*)", info.read_text())):
        present["cpu"] = f"{model[1]}, {present['cpu']}"
    return present


def parse_arguments() -> argparse.Namespace:
    usual = [*(row.name for row in _ROWS), *COSTS]
    names = [*usual, *(row.name for row in sweep.ROWS)]
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Rows: {', '.join(names)}.")
    parser.add_argument(
        "--rows",
        nargs="+",
        default=usual,
        help="names, or patterns such as 'median*'; by default all but 'sweep/*'",
    )
    parser.add_argument(
        "--devices", nargs="+", help="by default the CPU, and a CUDA card through both APIs"
    )
    parser.add_argument("--peers", nargs="+", default=LIBRARIES, choices=[*LIBRARIES, "none"])
    parser.add_argument(
        "--threads", type=int, default=1, help="on the CPU, for peers too; 0 for all"
    )
    parser.add_argument(
        "--busy",
        action="store_true",
        help="on a shared CPU: the least CPU time, not the median time",
    )
    parser.add_argument("--seconds", type=float, default=0.5, help="the most for one timing")
    parser.add_argument("--explain", action="store_true", help="print each row's plan")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the results")
    arguments = parser.parse_args()
    for pattern in arguments.rows:
        if not fnmatch.filter(names, pattern):
            parser.error(f"no row matches {pattern!r}; --help lists them")
    arguments.rows = {name for pattern in arguments.rows for name in fnmatch.filter(names, pattern)}
    given = arguments.devices or default_devices()
    arguments.devices = [name if name == "cpu" or ":" in name else f"{name}:0" for name in given]
    if absent := set(arguments.devices) - set(tx.devices()):
        parser.error(f"no device {absent.pop()}; there are {', '.join(tx.devices())}")
    return arguments


def verdict(target: str, met: bool | None) -> str:
    return target if met is None else f"{target}: {'met' if met else 'MISSED'}"


def print_result(result: Result) -> None:
    if result.ms is None:
        print(f"{result.row:42} FAILED  {result.error}")
    else:
        speedup = f"{result.speedup:.2f}x" if result.speedup else ""
        share = f"{result.copy_share:.0%}" if result.copy_share else ""
        note = verdict(str(result.target), result.met)
        print(f"{result.row:42}{result.ms:10.4f}{speedup:>10}{share:>9}  {note}")
    if result.peers_ms:
        ranked = sorted(result.peers_ms.items(), key=lambda item: item[1])
        print("    " + ", ".join(f"{name} {ms:.4g}" for name, ms in ranked))
    for name, reason in result.failed_peers.items():
        print(f"    {name} failed: {reason}")
    sys.stdout.flush()


def relative_limit(row: Row, result: Result, earlier: Iterable[Result]) -> float | None:
    """Returns the most milliseconds for a row that is held to another, or to another device."""
    if result.device.startswith("opencl"):
        factor, name, device = _OPENCL_TARGET, row.name, "cuda"
    elif row.within:
        factor, name, device = *row.within, result.device
    elif row.beside:
        (name, on_gpu, on_cpu), device = row.beside, result.device
        factor = on_cpu if device == "cpu" else on_gpu
    else:
        return None
    for other in earlier:
        if other.row == name and other.device.startswith(device) and other.ms:
            return factor * other.ms * (1 if row.beside else result.bytes / other.bytes)
    return None


def run_rows(rows: Sequence[Row], arguments: argparse.Namespace) -> Iterator[Result]:
    gpus = [device for device in arguments.devices if device != "cpu"]
    # Starting the processes takes as long as a few of Texloom's own compilations.
    if gpus and len(rows) > (1 if "torch.compile" in arguments.peers else 8):
        start = time.perf_counter()
        compile_ahead(rows, gpus, arguments.peers)
        print(f"Compiling ahead took {time.perf_counter() - start:.0f} s.")
    results: list[Result] = []
    for device in arguments.devices:
        machine = open_machine(device, arguments.busy, arguments.seconds)
        gpu = device != "cpu"
        print(f"\n{device}: {hardware()[device]}")
        print(f"{'row':42}{'ms':>10}{'vs peer':>10}{'of copy':>9}  target")
        for row in rows:
            if not gpu and not row.on_cpu:
                continue
            start = time.perf_counter()
            result = measure(row, machine, gpu, arguments.peers)
            result.wall_seconds = time.perf_counter() - start
            if limit := relative_limit(row, result, results):
                result.target = dataclasses.replace(result.target, ms=limit)
            print_result(result)
            if arguments.explain:
                print(result.plan)
            results.append(result)
            yield result


def run_costs(names: Iterable[str], devices: Iterable[str]) -> list[Figure]:
    figures = []
    for device in devices:
        for name in names:
            try:
                for figure in COSTS[name](device):
                    figures.append(figure)
                    print(
                        f"{device:9}{figure.name:44}{figure.value:10.4f} {figure.unit:3} "
                        f"{verdict(figure.target, figure.met)}",
                        flush=True,
                    )
            except Exception as error:
                figures.append(Figure(name, device, error=describe(error)))
                print(f"{device:9}{name:44}FAILED  {describe(error)}")
    return figures


def to_json(results: Iterable[Result], figures: Iterable[Figure]) -> dict[str, Any]:
    return {
        "version": tx.__version__,
        "devices": hardware(),
        "peers": {
            name: sys.modules[name].__version__ for name in _PEER_PACKAGES if name in sys.modules
        },
        "rows": [
            dataclasses.asdict(each)
            | {"speedup": each.speedup, "copy_share": each.copy_share, "met": each.met}
            | {"target": str(each.target)}
            for each in results
        ],
        "costs": [dataclasses.asdict(each) for each in figures],
    }


def main() -> int:
    arguments = parse_arguments()
    tx.set_threads(arguments.threads)
    rows = [row for row in (*_ROWS, *sweep.ROWS) if row.name in arguments.rows]
    results: list[Result] = []
    figures: list[Figure] = []

    def save() -> None:
        """Runs after every row, so that a stopped run keeps what it has measured."""
        if arguments.json:
            arguments.json.write_text(json.dumps(to_json(results, figures), indent=1) + "\n")

    for result in run_rows(rows, arguments) if rows else ():
        results.append(result)
        save()
    print()
    figures += run_costs([name for name in COSTS if name in arguments.rows], arguments.devices)
    save()
    return int(any(each.error for each in results) or any(each.error for each in figures))


if __name__ == "__main__":
    sys.exit(main())
