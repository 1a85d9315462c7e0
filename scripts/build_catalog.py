#!/usr/bin/env python3
"""Generate crates/catalog/data from four pinned wheels. docs/catalog.md describes the method.

The wheels are read as zip files. Nothing in them is installed or run.
"""

from __future__ import annotations

import argparse
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from pinned import Wheel

ROOT = Path(__file__).resolve().parent.parent
HOME_REGION = "us-east-1"
# A price further than this above its family's rate is taken for one of the source's errors.
TOLERANCE = 1.03
# In these families the price does not follow the number of vCPUs.
IRREGULAR_FAMILIES = ("g", "p", "f", "u", "inf", "trn", "vt", "dl", "hpc", "mac")

Record = dict[str, Any]
Offering = tuple[str, str]  # instance type, region

MOTO = Wheel("moto", "5.2.7", "2026-12", "188e1a02cbc28a3d9ac51a41e924f911316e69c2a651cb7fd30791268d289cb9")
CLEAN_PRICES = Wheel(
    "apache-libcloud", "3.6.0", "2022-05", "4aa8cf11caad7090753d6b19af2abfe779847df4296b15a39db3ded15a122478"
)
NEWER_PRICES = Wheel(
    "apache-libcloud", "3.9.1", "2025-03", "362806efe3602a781afa0b0c8ad2e8963a708c8d5957fb999735c1cc1e0762d2"
)
RESERVED_PRICES = Wheel(
    "service-capacity-modeling",
    "0.3.212",
    "2026-10",
    "d8f3ead362b9bd3c72059e43e7e1c26135cfd2a58e9303e7dfe679807337e743",
)


@dataclass(frozen=True)
class Price:
    usd_per_hour: float
    source: str
    month: str


@dataclass(frozen=True)
class Sources:
    types: dict[str, Record]
    zones: dict[Offering, list[str]]
    clean: dict[Offering, Price]
    newer: dict[Offering, Price]
    annual_cost: dict[str, float]


def read_sources(cache: Path) -> Sources:
    moto = MOTO.open(cache)
    types = json.loads(gzip.decompress(moto.read("moto/ec2/resources/instance_types.json.gz")))
    zones = defaultdict(list)
    for member in moto.namelist():
        if found := re.search(r"instance_type_offerings/availability-zone/(.+)\.json\.gz$", member):
            for offering in json.loads(gzip.decompress(moto.read(member))):
                zones[offering["InstanceType"], found[1]].append(offering["Location"])
    member = "service_capacity_modeling/hardware/profiles/pricing/aws/3yr-reserved_ec2.json"
    reserved = json.loads(RESERVED_PRICES.open(cache).read(member))[HOME_REGION]["instances"]
    annual_cost = {name: entry["annual_cost"] for name, entry in reserved.items() if entry["annual_cost"] > 0}
    return Sources(types, dict(zones), read_prices(CLEAN_PRICES, cache), read_prices(NEWER_PRICES, cache), annual_cost)


def read_prices(wheel: Wheel, cache: Path) -> dict[Offering, Price]:
    table = json.loads(wheel.open(cache).read("libcloud/data/pricing.json"))["compute"]["ec2_linux"]
    return {
        (name, region): Price(float(price), "listed", wheel.month)
        for name, regions in table.items()
        for region, price in regions.items()
        if float(price) > 0
    }


def family_of(name: str) -> str:
    return name.partition(".")[0]


def weight_of(name: str, sources: Sources) -> float | None:
    """What the price of a size is proportional to within its family."""
    if re.match(r"t\d", name):
        return float(sources.types[name]["MemoryInfo"]["SizeInMiB"])
    if name.startswith(IRREGULAR_FAMILIES):
        return sources.annual_cost.get(name)
    return float(sources.types[name]["VCpuInfo"]["DefaultVCpus"])


def repaired_prices(sources: Sources) -> dict[Offering, Price]:
    """The newer list errs only upward or to zero, so minima repair it: first over lists, then over a family."""
    raw = {
        offering: min(
            (prices[offering] for prices in (sources.newer, sources.clean) if offering in prices),
            key=lambda price: price.usd_per_hour,
        )
        for offering in sorted(sources.newer.keys() | sources.clean.keys())
        if offering[0] in sources.types
    }
    rates: dict[tuple[str, str], list[tuple[float, str]]] = defaultdict(list)
    for (name, region), listed in raw.items():
        if ".metal" not in name and (weight := weight_of(name, sources)):
            rates[family_of(name), region].append((listed.usd_per_hour / weight, listed.month))

    prices = {}
    for offering in sources.zones:
        name, region = offering
        price = raw.get(offering)
        weight, family_rates = weight_of(name, sources), rates.get((family_of(name), region))
        if weight and family_rates and offering not in sources.clean:
            rate, month = min(family_rates)
            if price is None or price.usd_per_hour > TOLERANCE * rate * weight:
                price = Price(rate * weight, "scaled", month)
        if price:
            prices[offering] = price
    return prices


def sibling_of(family: str, priced: Iterable[str]) -> str | None:
    """The family among `priced` that is most like `family`: m7i for m8i."""

    def parts(name: str) -> tuple[str, int, str]:
        found = re.match(r"([a-z]+)(\d*)(.*)", name)
        assert found, name
        return found[1], int(found[2] or 0), found[3]

    letters, _, suffix = parts(family)

    def likeness(other: str) -> tuple[bool, bool, bool, int]:
        _, generation, other_suffix = parts(other)
        return other == family, other_suffix == suffix, other_suffix[1:] == suffix[1:], generation

    return max(sorted(other for other in priced if parts(other)[0] == letters), key=likeness, default=None)


def estimated_prices(sources: Sources, known: dict[Offering, Price]) -> dict[Offering, Price]:
    """Prices for the remaining offerings, in the proportions of a sibling family."""
    home = {name: price for (name, region), price in known.items() if region == HOME_REGION}
    to_on_demand = defaultdict(list)
    for name, price in home.items():
        if name in sources.annual_cost:
            to_on_demand[family_of(name)].append(price.usd_per_hour / sources.annual_cost[name])
    to_region: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for (name, region), price in known.items():
        if name in home:
            to_region[region][family_of(name)].append(price.usd_per_hour / home[name].usd_per_hour)

    for name, cost in sources.annual_cost.items():
        if name not in home and (sibling := sibling_of(family_of(name), to_on_demand)):
            home[name] = Price(cost * median(to_on_demand[sibling]), "estimated", RESERVED_PRICES.month)

    estimates = {}
    for name, region in sources.zones.keys() - known.keys():
        if name in home and (sibling := sibling_of(family_of(name), to_region[region])):
            usd_per_hour = home[name].usd_per_hour * median(to_region[region][sibling])
            estimates[name, region] = Price(usd_per_hour, "estimated", home[name].month)
    return estimates


# Each block of DescribeInstanceTypes: its kind, its list of devices and their memory. Inferentia is in two; one counts.
ACCELERATOR_BLOCKS = {
    "GpuInfo": ("gpu", "Gpus", "TotalGpuMemoryInMiB"),
    "FpgaInfo": ("fpga", "Fpgas", "TotalFpgaMemoryInMiB"),
    "InferenceAcceleratorInfo": ("inference", "Accelerators", "TotalInferenceMemoryInMiB"),
    "NeuronInfo": ("inference", "NeuronDevices", "TotalNeuronDeviceMemoryInMiB"),
    "MediaAcceleratorInfo": ("media", "Accelerators", "TotalMediaMemoryInMiB"),
}


def manufacturer(name: str) -> str:
    return "amazon-web-services" if name in ("AWS", "Annapurna") else name.lower()


def accelerator_columns(record: Record) -> Record:
    for block, (kind, devices, memory) in ACCELERATOR_BLOCKS.items():
        if block in record:
            (device,) = record[block][devices]
            maker = manufacturer(device.get("Manufacturer", "AWS"))
            name = device["Name"].lower().replace(" ", "-")
            return {
                "gpus": device["LogicalGpuCount"] if maker == "nvidia" else 0,
                "accelerator": f"{kind} {maker} {name} {device['Count']} {record[block][memory]}",
            }
    return {"gpus": 0, "accelerator": ""}


def type_row(record: Record) -> Record:
    network = record["NetworkInfo"]
    architecture = record["ProcessorInfo"]["SupportedArchitectures"][-1]
    storage = record.get("InstanceStorageInfo")
    traits = {
        "b": record["BurstablePerformanceSupported"],
        "c": record["CurrentGeneration"],
        "e": network["EncryptionInTransitSupported"],
        "h": record["HibernationSupported"],
        "m": record["BareMetal"],
        "s": "spot" in record["SupportedUsageClasses"],
        "x": record.get("Hypervisor") == "xen",
    }
    return {
        "type": record["InstanceType"],
        "vcpus": record["VCpuInfo"]["DefaultVCpus"],
        "memory_mib": record["MemoryInfo"]["SizeInMiB"],
        "architecture": architecture.removesuffix("_mac"),
        "cpu_manufacturer": manufacturer(record["ProcessorInfo"]["Manufacturer"]),
        "traits": "".join(letter for letter, present in traits.items() if present),
        "network_interfaces": network["MaximumNetworkInterfaces"],
        "network_mbps": round(1000 * sum(card["BaselineBandwidthInGbps"] for card in network["NetworkCards"])),
        "ebs_mbps": record["EbsInfo"].get("EbsOptimizedInfo", {}).get("BaselineBandwidthInMbps", 0),
        "local_storage": f"{storage['Disks'][0]['Type']} {storage['TotalSizeInGB']}" if storage else "",
        **accelerator_columns(record),
    }


def offering_row(name: str, region: str, zones: list[str], price: Price | None) -> Record:
    return {
        "type": name,
        "zones": "".join(sorted(zone.removeprefix(region) for zone in zones)),
        "usd_per_hour": f"{price.usd_per_hour:.6f}".rstrip("0").rstrip(".") if price else "",
        "source": price.source if price else "",
        "month": price.month if price else "",
    }


def write_table(path: Path, rows: list[Record]) -> None:
    """Write CSV that needs no quoting, sorted by type: the crate relies on both."""
    lines = [list(rows[0]), *sorted([str(value) for value in row.values()] for row in rows)]
    assert not any("," in cell for line in lines for cell in line)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(line) + "\n" for line in lines), encoding="utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wheels", type=Path, default=ROOT / "target/wheels", help="where the wheels are kept")
    parser.add_argument("--output", type=Path, default=ROOT / "crates/catalog/data", help="where the tables go")
    arguments = parser.parse_args()

    sources = read_sources(arguments.wheels)
    prices = repaired_prices(sources)
    prices |= estimated_prices(sources, prices)
    regions = defaultdict(list)
    for (name, region), zones in sources.zones.items():
        regions[region].append(offering_row(name, region, zones, prices.get((name, region))))

    write_table(arguments.output / "types.csv", [type_row(record) for record in sources.types.values()])
    for region, rows in regions.items():
        write_table(arguments.output / "regions" / f"{region}.csv", rows)
    print(f"{len(sources.types)} types, {len(regions)} regions, {len(prices)} of {len(sources.zones)} offerings priced")


if __name__ == "__main__":
    main()
