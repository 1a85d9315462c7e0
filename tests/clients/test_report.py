"""The HTML report, as a browser shows it."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from browser import Browser, browsing
from harness import ENVIRONMENT, PLIMSOLL, ROOT, run, serving, skip

ONE_TASK = ROOT / "examples/one-task.yaml"
STACK = ROOT / "examples/stacks/cluster.yaml"
MARKUP = "</script><!--<img src=x onerror=alert(1)>&amp;"
# How much of a canvas has the colour of what is reserved. Chromium warns if a canvas is read twice, so a copy is.
RESERVED_SHARE = """{
    const copy = new OffscreenCanvas(it.width, it.height).getContext("2d");
    copy.drawImage(it, 0, 0);
    const {data} = copy.getImageData(0, 0, it.width, it.height);
    const solid = getComputedStyle(it).getPropertyValue("--solid").match(/\\w\\w/g).map(pair => parseInt(pair, 16));
    const isSolid = at => at % 4 == 0 && solid.every((part, index) => data[at + index] == part);
    return data.filter((_, at) => isSolid(at)).length / it.width / it.height;
}"""


@pytest.fixture(scope="module")
def chromium() -> Iterator[Browser]:
    with browsing(shutil.which("chromium") or skip("chromium is not on the PATH")) as browser:
        yield browser


@pytest.fixture
def browser(chromium: Browser) -> Iterator[Browser]:
    """Whatever a test does, the page asks for nothing and the console stays empty."""
    yield chromium
    chromium.text("h1")
    assert chromium.seen("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded") == []
    requests = [event["request"]["url"] for event in chromium.seen("Network.requestWillBeSent")]
    assert [url for url in requests if not url.startswith("data:")] == [chromium.evaluate("location.href")]


def report(folder: Path, *arguments: str | Path, environment: dict[str, str] = ENVIRONMENT) -> tuple[Path, str]:
    page = folder / "report.html"
    return page, run([PLIMSOLL, *arguments, "--html", page], environment, folder)


@pytest.fixture(scope="module")
def one_task(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return report(tmp_path_factory.mktemp("report"), "simulate", ONE_TASK)[0]


def words(text: str) -> str:
    return " ".join(text.replace("`", "").split())


def test_the_charts_are_drawn_and_give_the_levels_of_a_moment(browser: Browser, one_task: Path) -> None:
    browser.open(one_task)
    # One task of half a vCPU from 6m24s to 40m, on a scale of 4 vCPUs: about a tenth of the chart.
    assert 0.06 < browser.query("#charts canvas", RESERVED_SHARE) < 0.11
    assert browser.query("#lanes canvas", RESERVED_SHARE) > 0.05
    browser.click("#charts canvas", across=0.4)
    keys = words(browser.text("#charts"))
    for level in ["paid for4", "reserved0.5", "demand0.5", "metric50", "target100", "in ECS's queue0"]:
        assert level in keys
    assert "1 of 2 instances had a task, so the metric was 50" in browser.text("#reasons")


def test_an_instance_shows_the_reasons_of_the_event_log_for_each_policy(browser: Browser, tmp_path: Path) -> None:
    page, _ = report(tmp_path, "simulate", ONE_TASK, "--policy", "ecs,plimsoll", "--events", "events.jsonl")
    events = [json.loads(line) for line in (tmp_path / "events.jsonl").read_text().splitlines()]

    def whys(policy: str, *kinds: str) -> list[str]:
        chosen = [it for it in events if it["policy"] == policy and it["kind"] in kinds]
        return [it["why"] for it in chosen if it["kind"] != "managed_scaling" or "to" in it["reason"]]

    browser.open(page)
    browser.click("#lanes canvas", across=0.4, down=0.75)
    reasons = browser.text("#reasons")
    assert reasons.startswith("i-00000000000000002") and "never ran a task" in reasons
    scale_out, scale_in, terminating = whys("ecs", "managed_scaling", "instance_terminating")
    assert 0 < reasons.index(scale_out) < reasons.index(scale_in) < reasons.index(terminating)

    browser.click("#runs label:nth-child(2)")
    browser.click("#lanes canvas")
    launch, keep = whys("plimsoll", "controller_launch", "controller_keep")
    assert 0 < browser.text("#reasons").index(launch) < browser.text("#reasons").index(keep)
    assert "Figures for plimsoll" in browser.text() and "Figures for ecs" not in browser.text()


def test_time_moves_by_buttons_keys_mouse_and_touch(browser: Browser, one_task: Path) -> None:
    browser.open(one_task)
    browser.click("[data-do=in]")
    assert browser.text("#span") == "10m to 30m"
    browser.click("[data-do=later]")
    assert browser.text("#span") == "15m to 35m"
    browser.mouse("Pressed", browser.point("#charts canvas", across=0.1))
    browser.mouse("Moved", browser.point("#charts canvas", across=0.95))
    browser.mouse("Released", browser.point("#charts canvas", across=0.95))
    assert browser.text("#span") == "0s to 20m"
    browser.press("ArrowRight", "-")
    assert browser.text("#span") == "0s to 40m"

    for action, reach in [("touchStart", 0.1), ("touchMove", 0.4)]:
        fingers = [browser.point("#charts canvas", across=0.5 + side * reach) for side in (-1, 1)]
        browser.call("Input.dispatchTouchEvent", type=action, touchPoints=fingers)
    browser.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
    assert re.fullmatch(r"1\dm\S* to 2\dm\S*", browser.text("#span"))

    browser.press("0", "ArrowDown", "ArrowDown")
    assert browser.text("#reasons h3") == "i-00000000000000002"
    browser.press("Escape", ".", ".", ".", ".")
    assert browser.text("#reasons h3") == "At 6m"


def test_a_name_made_of_markup_shows_as_text(browser: Browser, tmp_path: Path) -> None:
    # A logical id names the group, in the script's data; a file's name and a workload's go into the markup.
    stack = STACK.read_text().replace("!Ref Group", f'!Ref "{MARKUP}"').replace("  Group:", f'  "{MARKUP}":')
    (tmp_path / "<b>stack.yaml").write_text(stack)
    workload = {"run": MARKUP, "task": {"cpu": 256, "memory": 99999}, "at": "1m", "count": 1, "lasts": "1m"}
    scenario = {"stack": ["<b>stack.yaml"], "parameters": {"MinSize": 1}, "duration": "10m", "workload": [workload]}
    (tmp_path / "scenario.json").write_text(json.dumps(scenario))
    browser.open(report(tmp_path, "simulate", "scenario.json", "--policy", "ecs")[0])
    assert "<b>stack.yaml" in browser.text("header")
    assert f"1 task of {MARKUP}" in browser.text()
    browser.click("#lanes canvas")
    assert f"Group resized {MARKUP}" in browser.text("#reasons")
    assert browser.evaluate("[document.images.length, document.scripts.length]") == [0, 2]


def test_the_page_is_forbidden_any_request(chromium: Browser, one_task: Path) -> None:
    chromium.open(one_task)
    refused = chromium.evaluate("""new Promise(done => {
        document.addEventListener("securitypolicyviolation", event => done(event.effectiveDirective));
        fetch(location.href).catch(() => setTimeout(done, 5000));
    })""")
    assert refused == "connect-src"


@pytest.mark.parametrize(
    "arguments",
    [[], ["--vary", "hosts.target-capacity=50,100"], ["--before", "old.yaml", "--max-wait", "1h"]],
    ids=["policies", "settings", "change"],
)
def test_without_script_every_row_of_the_terminals_tables_is_there(
    browser: Browser, tmp_path: Path, arguments: list[str]
) -> None:
    (tmp_path / "old.yaml").write_text(STACK.read_text().replace("m5.large", "m5.xlarge"))
    page, terminal = report(tmp_path, "simulate", ONE_TASK, *arguments)
    rows = [words(line) for line in terminal.splitlines() if re.search(r"  -?\$[\d.]+  ", line)]
    assert len(rows) >= 6
    browser.call("Emulation.setScriptExecutionDisabled", value=True)
    browser.open(page)
    browser.call("Emulation.setScriptExecutionDisabled", value=False)
    shown = words(browser.text())
    assert [row for row in rows if row not in shown] == []
    assert "The charts need JavaScript" in page.read_text() and "deletion-will-hang" in shown


def test_a_phone_in_dark_mode_needs_no_sideways_scrolling(browser: Browser, one_task: Path) -> None:
    browser.open(one_task, width=360, height=740, dark=True)
    browser.click("#lanes canvas")
    assert browser.query("html", "it.scrollWidth") == 360
    assert max(map(int, re.findall(r"\d+", browser.query("body", "getComputedStyle(it).backgroundColor")))) < 50
    assert browser.query("#reasons h3", "it.getBoundingClientRect().bottom") < 740


def test_a_phone_shows_every_column_of_costs_in_the_thousands(browser: Browser, tmp_path: Path) -> None:
    (tmp_path / "jobs.csv").write_text("arrival_s,duration_s,cpu,memory_mib,gpu\n" + "0,1000000,2048,4096,0\n" * 40)
    browser.open(report(tmp_path, "simulate", STACK, "--trace", "jobs.csv", "--parameter", "MaxSize=40")[0], width=390)
    assert "$1," in browser.text("table")
    hidden = "[...it.querySelectorAll('.scroll')].map(table => table.scrollWidth - table.clientWidth)"
    assert set(browser.query("body", hidden)) == {0}


def test_a_large_fleet_is_shaded_and_the_page_says_what_it_left_out(browser: Browser, tmp_path: Path) -> None:
    tasks = [f"{index // 4},600,1024,2048,0" for index in range(2400)]
    (tmp_path / "jobs.csv").write_text("\n".join(["arrival_s,duration_s,cpu,memory_mib,gpu", *tasks]))
    arguments = ["--trace", "jobs.csv", "--parameter", "MaxSize=400", "--policy", "ecs"]
    browser.open(report(tmp_path, "simulate", STACK, *arguments)[0])
    assert browser.query("#lanes canvas", RESERVED_SHARE) > 0.1
    assert re.search(r"ecs: .*[\d,]+ of [\d,]+ task events are listed", browser.text("section:last-child"))
    browser.click("#lanes canvas", across=0.4)
    assert "Scale out" in browser.text("#reasons")
    browser.click("#charts canvas", across=0.2)
    assert re.search(r"queue500 refused, to be tried again[1-9]", words(browser.text("#charts")))


def test_an_inspection_shows_how_full_each_instance_is_and_why(browser: Browser, tmp_path: Path) -> None:
    with serving(STACK, "--speed", "0") as server:
        ecs = server.client("ecs")
        [cluster] = ecs.list_clusters()["clusterArns"]
        for family, memory in [("fits", 1920), ("huge", 99999)]:
            container = {"name": "app", "image": "app", "cpu": 1024, "memory": memory}
            ecs.register_task_definition(family=family, containerDefinitions=[container])
            ecs.run_task(cluster=cluster, taskDefinition=family)
        server.advance(300)
        arguments = ["inspect", "--cluster", cluster, "--format", "json"]
        page, output = report(tmp_path, *arguments, environment=server.environment)
    browser.open(page)
    result, shown = json.loads(output), words(browser.text())
    assert "has 2 instances, at $0.1920/h" in browser.text("h1")
    assert "CPU 50% memory 25%" in shown and "CPU 0% memory 0%" in shown
    assert len(result["waiting"]) == 1
    for item in result["instances"] + result["waiting"]:
        assert words(item["why"]) in shown


def test_a_tuning_shows_its_frontier_the_change_and_the_runs_that_it_promised(browser: Browser, tmp_path: Path) -> None:
    arguments = ["--only", "--vary", "hosts.target-capacity=50,75,100", "--max-wait", "10m", "--format", "json"]
    page, output = report(tmp_path, "tune", ROOT / "examples/spare-capacity.yaml", *arguments)
    result = json.loads(output)
    browser.open(page)
    assert browser.query(".frontier", "it.querySelectorAll('.point').length") == len(result["frontier"]) > 1
    [now_x, now_y], [best_x, best_y] = (browser.point(mark).values() for mark in [".current", ".best"])
    assert best_x > now_x and best_y > now_y
    assert browser.text("pre.new code").strip() == "TargetCapacity: 100"
    for tab, name in enumerate(["current", "best"]):
        browser.click(f"#runs label:nth-child({tab + 1})")
        assert f"${result[name]['cost_usd']:.2f} for instances" in browser.text(f"[data-run='{tab}']")
        assert browser.query("#lanes canvas", RESERVED_SHARE) > 0.1
