"""python -m tests.benchmarks [NAME ...] [--scale 0.05]"""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path


def main():
    modules = {
        path.stem: path
        for path in sorted(Path(__file__).parent.glob("*.py"))
        if "\ndef run(folder, scale" in path.read_text()
    }
    parser = argparse.ArgumentParser(description="Run each job beside its baseline.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(modules))
    parser.add_argument("--scale", type=float, default=1.0, help="share of the full size")
    parser.add_argument("--folder", type=Path, help="keep the inputs here, one folder per DEM")
    options = parser.parse_args()

    print("| Job | Seconds | Peak MB | Baseline s | Baseline MB | Ratio | Target | Agreement |")
    print("|---" * 8 + "|", flush=True)
    missed = 0
    with tempfile.TemporaryDirectory(prefix="slopewatch-bench-") as scratch:
        folder = (options.folder or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for name in options.names or modules:
            benchmark = importlib.import_module(f"tests.benchmarks.{name}")
            for row in benchmark.run(folder, options.scale):
                print(table_line(row), flush=True)
                missed += not all(met for _, met in row.targets())
    sys.exit(f"{missed} missed" if missed else 0)


def table_line(row):
    baseline = ["", "", ""]
    if row.baseline:
        baseline = [
            f"{row.baseline.seconds:.3g}",
            f"{row.baseline.peak_mb:.0f}",
            f"{row.ratio:.1f}x",
        ]
    targets = ", ".join(text if met else f"{text} MISSED" for text, met in row.targets())
    ours = [
        row.job,
        f"{row.ours.seconds:.3g}",
        f"{row.ours.peak_mb:.0f}" if row.ours.peak_mb else "",
    ]
    return "| " + " | ".join([*ours, *baseline, targets, row.agreement]) + " |"


if __name__ == "__main__":
    main()
