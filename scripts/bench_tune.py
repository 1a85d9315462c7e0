"""Measures `plimsoll tune`: two threads against one, and a fifth of the runs against all.

Arguments: the program, the folder of benchmark scenarios, and optionally `cores` or `search` for only that part.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

SPEED_TARGET = 1.7
GAP_TARGET = 0.02
TRIES = 3
EXAMPLES = Path(__file__).parent.parent / "examples"
SCALING = ["hosts.target-capacity=70,80,90,100", "hosts.warmup=60,120,300"]
SMALL_TYPES = "hosts.instance-type=m5.large,m5.xlarge,c6a.large,c6a.xlarge,m6a.large,m6a.2xlarge,r6a.large"
LARGE_TYPES = "hosts.instance-type=m6a.xlarge,m6a.2xlarge,m6a.4xlarge,c6a.2xlarge,c6a.8xlarge,r6a.xlarge,r6a.4xlarge"
SPOT = ["hosts.on-demand-percentage=0,25,50,75,100", "hosts.on-demand-base=0,1,2,4"]


def tune(plimsoll: str, *arguments: str) -> dict[str, Any]:
    """Status 1 is an answer too: that nothing is within the limits."""
    done = subprocess.run([plimsoll, "tune", *arguments, "--format", "json"], capture_output=True, check=False)
    if done.returncode > 1 or not done.stdout:
        sys.exit(done.stderr.decode())
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def cores(plimsoll: str, bench: Path) -> bool:
    print("### `tune` on two cores\n")
    print("| Scenario | One thread | Two | Ratio | Same answer |\n| --- | ---: | ---: | ---: | --- |")
    is_met = True
    for name in ("services", "batch"):
        seconds, results = [float("inf")] * 2, []
        for threads in (1, 2) * TRIES:
            start = time.perf_counter()
            results.append(tune(plimsoll, str(bench / f"{name}.yaml"), "--threads", str(threads)))
            seconds[threads - 1] = min(seconds[threads - 1], time.perf_counter() - start)
        ratio, is_same = seconds[0] / seconds[1], all(result == results[0] for result in results)
        print(f"| `{name}` | {seconds[0]:.1f} s | {seconds[1]:.1f} s | {ratio:.2f} | {is_same} |", flush=True)
        is_met &= is_same and ratio >= SPEED_TARGET
    print(f"\nThe target is a ratio of {SPEED_TARGET}: {'met' if is_met else 'missed'}.\n")
    return is_met


def search(plimsoll: str, bench: Path) -> bool:
    small, large = [SMALL_TYPES, *SCALING, "hosts.min-size=0,1,4"], [LARGE_TYPES, *SCALING, "hosts.min-size=0,20,60"]
    spaces = [
        (EXAMPLES / "services.yaml", "2m", small),
        (EXAMPLES / "services.yaml", "10m", small),
        (EXAMPLES / "spare-capacity.yaml", "3m", small),
        (EXAMPLES / "deployment.yaml", "8m", small),
        (EXAMPLES / "spot-shortage.yaml", "10m", [*SPOT, *SCALING]),
        (bench / "services.yaml", "3m", large),
        (bench / "services.yaml", "10m", large),
        (bench / "batch.yaml", "10m", large),
    ]
    print("### `tune` with a fifth of the runs\n")
    print("| Scenario | Wait | Combinations | Runs | Above the best |\n| --- | --- | ---: | ---: | ---: |")
    is_met = True
    for path, wait, varied in spaces:
        arguments = [str(path), "--max-wait", wait, "--only", *(f"--vary={values}" for values in varied)]
        whole = tune(plimsoll, *arguments, "--runs", "1000")
        fifth = tune(plimsoll, *arguments, "--runs", str(whole["combinations"] // 5))
        gap = fifth["best"]["compared"]["billed_usd"] / whole["best"]["compared"]["billed_usd"] - 1
        is_within = fifth["best"]["beyond"] is None
        name, result = f"{path.parent.name}/{path.stem}", f"{gap:.1%}" if is_within else "beyond the limits"
        print(f"| `{name}` | {wait} | {whole['combinations']} | {fifth['runs']} | {result} |", flush=True)
        is_met &= is_within and gap <= GAP_TARGET
    print(f"\nThe target is {GAP_TARGET:.0%}: {'met' if is_met else 'missed'}.\n")
    return is_met


def main(plimsoll: str, bench: str, *named: str) -> int:
    parts = {"cores": cores, "search": search}
    outcomes = [parts[name](plimsoll, Path(bench)) for name in named or parts]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
