"""Writes the accuracy table of CUDA's math library: scripts/reports.py BINARY FOLDER [DEVICE]."""

import csv
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

DTYPES = ["f32", "f64", "f16", "bf16", "e4m3", "e5m2"]
SEARCH = "0.2s"
COLUMNS = """function dtype variant mode inputs exhaustive max_ulp max_steps mean_ulp max_abs
    max_rel misrounded flushed wrong_nan wrong_inf wrong_zero_sign early_inf undecided worst_x worst_y
    worst_z documented breaches"""


def measure(binary: str, dtype: str, device: str) -> Any:
    command = [
        binary,
        "all",
        "--dtype",
        dtype,
        "--ftz",
        "--fast-math",
        "--accuracy-only",
    ]
    command += ["--device", device, "--format", "json"]
    command += ["--search", SEARCH] if dtype == "f64" else []
    return json.loads(subprocess.check_output(command))


def table(header: list[str], lines: list[list[str]]) -> str:
    cells = [header, ["---"] * len(header), *lines]
    return "".join(
        "| " + " | ".join(c.replace("|", r"\|") for c in line) + " |\n"
        for line in cells
    )


def breaches(run: Any) -> list[list[str]]:
    lines = []
    for check in run["checks"]:
        asked, results = check["findings"]["check"], check["findings"]["results"]
        for row in results["elementwise"]["rows"] if isinstance(results, dict) else []:
            found, label = row["tally"]["breaches"], row["label"]
            if found["count"]:
                case = found["first"]["case"]
                name = f"`{asked['function']}` {asked['dtype']} `{label['variant']}:{label['mode']}`"
                example = (
                    f"`{','.join(case['input'])}`: `{case['got']}` for `{case['want']}`"
                )
                lines.append(
                    [name, row["bound"]["text"], f"{found['count']:,}", example]
                )
    return lines


def largest_errors(rows: list[Any]) -> str:
    columns = [("f32", mode) for mode in ["default", "ftz", "fast-math"]]
    columns += [(dtype, "default") for dtype in ["f64", "f16", "bf16"]]
    cells: dict[str, dict[tuple[str, str], str]] = {}
    for row in rows:
        text = ("" if row["exhaustive"] else "≥ ") + f"{row['max_ulp']:.4g}"
        cells.setdefault(row["function"], {}).setdefault(
            (row["dtype"], row["mode"]), text
        )
    header = [
        "Function",
        *(f"{dtype} {mode}".removesuffix(" default") for dtype, mode in columns),
    ]
    lines = [
        [f"`{name}`", *(found.get(c, "") for c in columns)]
        for name, found in cells.items()
    ]
    return table(header, lines)


def main(binary: str, folder: str, device: str = "cuda") -> None:
    # One format compiles while another has the GPU.
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda dtype: measure(binary, dtype, device), DTYPES))
    rows = [row for run in runs for row in run["rows"]]
    with (Path(folder) / "cuda-accuracy.csv").open("w", newline="") as file:
        writer = csv.DictWriter(
            file, COLUMNS.split(), extrasaction="ignore", lineterminator="\n"
        )
        writer.writeheader()
        for row in rows:
            writer.writerow(
                {k: f"{v:.8g}" if isinstance(v, float) else v for k, v in row.items()}
            )
    where = runs[0]["checks"][0]["findings"]["device"]
    broken = [line for run in runs for line in breaches(run)]
    (Path(folder) / "README.md").write_text(f"""# The accuracy of CUDA's math library

Measured on {where["name"]} with {where["compiler"]} and {where["driver"]}.
`make reports` measures it again. [`cuda-accuracy.csv`](cuda-accuracy.csv) has {len(rows):,} rows,
one for each variant, format and mode, with its faults, its worst input and its documented bound.

A figure with ≥ is a lower bound, from the corpus with 2^28 sampled inputs or, in f64, with a search
of {SEARCH}. The others are over every input.

## Breaches of a documented bound

{table(["Row", "Bound", "Results", "First input: result, and correctly rounded one"], broken)}
## The largest error in ULP

Of each function's first variant: CUDA's own function where it has one. Flushes and wrong NaNs,
infinities and zeros are counted in the CSV.

{largest_errors(rows)}""")


if __name__ == "__main__":
    main(*sys.argv[1:])
