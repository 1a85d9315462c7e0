"""Times `plimsoll check` beside cfn-lint, start-up included. Arguments: the two programs and a folder of templates."""

import json
import subprocess
import sys
import time
from pathlib import Path

TARGET = 50
RUNS = 3


def seconds(command: list[str]) -> float:
    """The quickest wall time. Both programs print JSON only if they got through the template."""
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, check=False)
        times.append(time.perf_counter() - start)
        json.loads(done.stdout)
    return min(times)


def main(plimsoll: str, cfn_lint: str, inputs: str) -> int:
    files = [path for folder in ("cloudformation", "cdk") for path in sorted(Path(inputs, folder).iterdir())]
    print("### `check`\n\n| Template | `check` | cfn-lint | Ratio |\n| --- | ---: | ---: | ---: |")
    ratios = []
    for path in (path for path in files if path.suffix in (".json", ".yaml", ".yml")):
        ours = seconds([plimsoll, "check", str(path), "--format", "json"])
        theirs = seconds([cfn_lint, "--format", "json", "--template", str(path)])
        ratios.append(theirs / ours)
        print(f"| {path.name} | {ours * 1000:.1f} ms | {theirs * 1000:.0f} ms | {ratios[-1]:.0f} |", flush=True)
    is_met = min(ratios) >= TARGET
    print(f"\nThe lowest ratio is {min(ratios):.0f}, against a target of {TARGET}: {'met' if is_met else 'missed'}.")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
