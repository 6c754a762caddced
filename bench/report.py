"""Turns results that run.py saved into Markdown tables and a chart."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

Record = dict[str, Any]
#: Rows or costs, by their hardware and then by name.
Records = dict[str, dict[str, Record]]

_APIS = {"cuda": ", CUDA", "opencl": ", OpenCL", "cpu": ""}
_CONTESTED = "contested/"
_LIBRARIES = {
    "npp": "NPP",
    "torch": "PyTorch",
    "cupy": "CuPy",
    "opencv": "OpenCV",
    "cvcuda": "CV-CUDA",
    "pillow": "Pillow",
    "scipy": "SciPy",
    "numpy": "NumPy",
    "ipp": "IPP",
    "fir": "fast_image_resize",
    "kornia": "kornia-rs",
}
_SWEEP_LEGEND = (
    "Each cell is the speedup over the fastest peer, then the time for a byte as a multiple of\n"
    "the tuned case's. Bold is slower than the peer, or over twice the tuned case. `small` is one\n"
    "640x480 frame, where a GPU waits on the launch, and is held only to its peer."
)


def load(paths: Iterable[Path]) -> tuple[Records, Records, Records]:
    """Returns the usual rows, the sweep and the costs. A later file's row replaces an earlier's."""
    rows: Records = {}
    sweep: Records = {}
    costs: Records = {}
    for path in paths:
        run = json.loads(path.read_text())
        for record in (*run["rows"], *run["costs"]):
            name = record.get("row") or record["name"]
            api = _APIS[record["device"].partition(":")[0]]
            group = costs if "name" in record else sweep if name.startswith("sweep/") else rows
            group.setdefault(run["devices"][record["device"]] + api, {})[name] = record
    return rows, sweep, costs


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def fastest_peer(row: Record) -> tuple[str, float]:
    name, ms = min(row["peers_ms"].items(), key=lambda item: item[1])
    library, _, variant = name.partition(" ")
    return _LIBRARIES.get(library, library) + (f", {variant}" if variant else ""), ms


def verdict(record: Record) -> str:
    mark = {True: ", met", False: ", **missed**", None: ""}[record["met"]]
    return "failed" if record["error"] else f"{record['target']}{mark}"


def table(title: str, heads: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    """Leaves out the columns that are empty."""
    columns = [column for column in zip(heads, *lines, strict=True) if any(column[1:])]
    head, *body = (f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True))
    return "\n".join([f"### {title}", "", head, "|---" * len(columns) + "|", *body])


def row_cells(row: Record) -> list[str]:
    peer, peer_ms = fastest_peer(row) if row["peers_ms"] else ("", 0)
    return [
        f"`{row['row']}`",
        number(row["ms"]) if row["ms"] else "",
        f"{number(peer_ms)} {peer}" if peer else "",
        f"{number(row['speedup'])}x" if row["speedup"] else "",
        f"{row['copy_share']:.0%}" if row["copy_share"] else "",
        verdict(row),
    ]


def sweep_cell(row: Record | None, tuned: Record | None) -> str:
    """Returns the speedup over the peer, and the time for a byte against the tuned neighbour's."""
    if row is None or row["error"]:
        return "" if row is None else "failed"
    parts = [f"{row['speedup']:.1f}x" if row["speedup"] else "-"]
    if tuned and tuned["ms"] and row is not tuned:
        parts.append(f"{row['ms'] / row['bytes'] * tuned['bytes'] / tuned['ms']:.1f}")
    text = " / ".join(parts)
    return f"**{text}**" if row["met"] is False else text


def sweep_table(hardware: str, rows: dict[str, Record]) -> str:
    cells = {tuple(name.split("/")[1:]): row for name, row in rows.items()}
    operations, cases = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    lines = [
        [
            case,
            *(
                sweep_cell(cells.get((each, case)), cells.get((each, "tuned")))
                for each in operations
            ),
        ]
        for case in cases
    ]
    return table(f"Other cases: {hardware}", ["Case", *operations], lines)


def brief_cell(row: Record | None) -> str:
    """Returns the time and the speedup, in bold if the row misses its target."""
    if row is None or row["error"]:
        return "" if row is None else "failed"
    text = number(row["ms"]) + (f" ({number(row['speedup'])}x)" if row["speedup"] else "")
    return f"**{text}**" if row["met"] is False else text


def rows_table(rows: Records) -> str:
    """Gives the first hardware in full, and each other one a column."""
    (hardware, first), *others = rows.items()
    heads = ["Row", "Texloom, ms", "Fastest peer, ms", "Speedup", "Of copy speed", "Target"]
    heads += [", ".join(own_parts(name, hardware)) for name, _ in others]
    lines = [
        [*row_cells(row), *(brief_cell(group.get(name)) for _, group in others)]
        for name, row in first.items()
    ]
    return table(hardware, heads, lines)


def contested_table(rows: Records) -> str:
    """Gives the time and the speedup on each hardware that has peers."""

    def cells(row: Record | None) -> list[str]:
        if row is None or not row["speedup"]:
            return ["", ""]
        speedup = f"{row['speedup']:.2f}x {fastest_peer(row)[0].partition(',')[0]}"
        share = f"{row['copy_share']:.0%} of copy"
        return [f"{number(row['ms'])} ({share})", speedup if row["met"] else f"**{speedup}**"]

    names = dict.fromkeys(name for group in rows.values() for name in group)
    heads = ["Row", *(head for hardware in rows for head in (f"{hardware}, ms", "Speedup"))]
    lines = [
        [
            f"`{name.removeprefix(_CONTESTED)}`",
            *(cell for group in rows.values() for cell in cells(group.get(name))),
        ]
        for name in names
    ]
    return table("Resizes, warps and conversions", heads, lines)


def own_parts(hardware: str, beside: str) -> list[str]:
    return [part for part in hardware.split(", ") if part not in beside.split(", ")]


def cost_cell(cost: Record | None) -> str:
    if cost is None or cost["error"]:
        return "" if cost is None else "failed"
    text = f"{number(cost['value'])} {cost['unit']}"
    return f"**{text}**" if cost["met"] is False else text


def costs_table(costs: Records) -> str:
    targets = {name: cost["target"] for group in costs.values() for name, cost in group.items()}
    lines = [
        [name, *(cost_cell(group.get(name)) for group in costs.values()), target]
        for name, target in targets.items()
    ]
    return table("Calls and compilation", ["Cost", *costs, "Target"], lines)


def is_cpu(group: dict[str, Record]) -> bool:
    return all(row["device"] == "cpu" for row in group.values())


def select(rows: Records, contested: bool) -> Records:
    parts = {
        hardware: {
            name: row for name, row in group.items() if name.startswith(_CONTESTED) == contested
        }
        for hardware, group in rows.items()
    }
    return {hardware: group for hardware, group in parts.items() if group}


def tables(rows: Records, sweep: Records, costs: Records) -> Iterator[str]:
    main = select(rows, contested=False)
    for on_cpu in (False, True):
        if alike := {name: group for name, group in main.items() if is_cpu(group) == on_cpu}:
            yield rows_table(alike)
    if contested := select(rows, contested=True):
        yield contested_table(contested)
    if costs:
        yield costs_table(costs)
    for hardware, group in sweep.items():
        yield sweep_table(hardware, group)
    if sweep:
        yield _SWEEP_LEGEND


def draw(rows: Records, path: Path) -> None:
    """Draws each row's speedup over its fastest peer, in one panel for each hardware."""
    from matplotlib.figure import Figure

    panels = {
        name: group for name, group in rows.items() if any(r["speedup"] for r in group.values())
    }
    names = list(dict.fromkeys(name for group in panels.values() for name in group))
    figure = Figure(figsize=(1.6 + 4.2 * len(panels), 1 + 0.22 * len(names)), layout="constrained")
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (hardware, group) in zip(grid, panels.items(), strict=True):
        gains = {name: row["speedup"] for name, row in group.items() if row["speedup"]}
        for name, gain in gains.items():
            place, peer = names.index(name), fastest_peer(group[name])[0].partition(",")[0]
            axes.barh(place, gain - 1, left=1, color="#2874a6" if gain >= 1 else "#c0392b")
            label = f" {gain:.0f}x {peer}" if gain >= 10 else f" {gain:.1f}x {peer}"
            axes.text(max(gain, 1), place, label, va="center", fontsize=8)
        low, high = min(1, *gains.values()), max(2, *gains.values())
        axes.set(
            xscale="log", xlim=(0.9 * low, 1.5 * high**1.35), xlabel="speedup over the fastest peer"
        )
        axes.xaxis.set_major_formatter("{x:g}x")
        axes.tick_params(axis="x", which="minor", labelbottom=False)
        axes.set_title(hardware, fontsize=9)
        axes.spines[["top", "right"]].set_visible(False)
    grid[0].set_yticks(range(len(names)), names, fontsize=8)
    grid[0].set_ylim(len(names) - 0.4, -0.6)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="files of run.py --json")
    parser.add_argument("--chart", type=Path, metavar="IMAGE", help="draw the speedups")
    parser.add_argument("--chart-rows", nargs="+", metavar="ROW", help="by default all")
    arguments = parser.parse_args()
    rows, sweep, costs = load(arguments.results)
    print("\n\n".join(tables(rows, sweep, costs)))
    if arguments.chart:
        drawn = {
            hardware: {name: group[name] for name in arguments.chart_rows or group if name in group}
            for hardware, group in rows.items()
        }
        draw(drawn, arguments.chart)


if __name__ == "__main__":
    main()
