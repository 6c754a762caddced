"""Times the median over window sizes beside its peers, and plots the throughput."""

from __future__ import annotations

import argparse
import json
from functools import partial
from pathlib import Path
from typing import Any

from machine import open_machine
from measure import limit_threads

import texloom as tx
from median import TYPES, image_median, peers

_SIDES = (3, 5, 7, 9, 11, 13, 15, 21, 31, 45, 63, 127, 255)
#: Peers other than OpenCV take seconds a row on larger windows.
_PEER_SIDES = (3, 5, 7, 11, 15, 31)
_LOOKS = {
    "texloom": ("Texloom", "#c0392b"),
    "npp": ("NPP", "#4c8c2b"),
    "cupy": ("CuPy", "#7d5ba6"),
    "opencv": ("OpenCV", "#2874a6"),
    "cvcuda": ("CV-CUDA", "#b7950b"),
    "ipp": ("IPP", "#117a65"),
    "scipy": ("SciPy", "#7f8c8d"),
}

#: Millions of pixels a second, by type, then library, then the window's side.
Sweep = dict[str, dict[str, dict[int, float]]]


def sweep(device: str) -> Sweep:
    machine = open_machine(device, budget=0.05)
    limit_threads("opencv")
    rates: Sweep = {dtype: {} for dtype in TYPES}
    for dtype in TYPES:
        source = machine.upload(image_median(device != "cpu", 3, dtype).source)
        out = source.copy()
        for side in _SIDES:
            program = tx.Pipeline().median(size=side).compile(source, device=device)
            runs: list[tuple[str, Any, float]] = [("texloom", partial(program, source, out=out), 1)]
            for peer in peers(device != "cpu", side, dtype):
                if side in _PEER_SIDES or peer.library == "opencv":
                    runs.append((peer.library, peer.prepare(source), peer.scale))
            for library, run, scale in runs:
                run()
                seconds = machine.seconds(run) * scale
                rates[dtype].setdefault(library, {})[side] = source.size / seconds / 1e6
                print(f"{device} {dtype} {side} {library}: {seconds * 1e3:.4g} ms", flush=True)
    return rates


def plot(sweeps: dict[str, Sweep], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.4 * len(sweeps)), layout="constrained")
    grid = figure.subplots(len(sweeps), len(TYPES), sharey="row", squeeze=False)
    for row, (hardware, rates) in zip(grid, sweeps.items(), strict=True):
        row[0].set_ylabel(f"{hardware}\nmillion pixels a second")
        for axes, dtype in zip(row, TYPES, strict=True):
            for library, by_side in rates[dtype].items():
                label, colour = _LOOKS[library]
                sides = [int(side) for side in by_side]
                axes.loglog(sides, list(by_side.values()), ".-", label=label, color=colour)
            ticks = (3, 5, 7, 15, 31, 63, 127, 255)
            axes.set_xticks(ticks, [str(tick) for tick in ticks])
            axes.set_xticks([], minor=True)
            axes.set(title=dtype, xlabel="window side")
            axes.grid(alpha=0.3)
            axes.legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, help="gains the sweeps of --devices")
    parser.add_argument("--devices", nargs="*", default=[], help="cpu, cuda:0 or both")
    parser.add_argument("--plot", type=Path, metavar="IMAGE", help="draw all that the file holds")
    arguments = parser.parse_args()
    tx.set_threads(1)
    sweeps = json.loads(arguments.json.read_text()) if arguments.json.exists() else {}
    for device in arguments.devices:
        sweeps[tx.devices()[device]] = sweep(device)
        arguments.json.write_text(json.dumps(sweeps, indent=1) + "\n")
    if arguments.plot:
        plot(sweeps, arguments.plot)


if __name__ == "__main__":
    main()
