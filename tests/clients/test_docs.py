"""Runs the commands of the README and the manual, each page in its own copy of examples/shop, on its own server."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import CLIENTS, PLIMSOLL, ROOT, Server, emulating, need, run, serving

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# The start of each command that is left out, with what covers it or stands in its way.
LEFT_OUT = {
    "cargo install": "scripts/check-install",
    "tar -xzf plimsoll-": "scripts/check-install",
    "cargo test": "this test is a part of that",
    "scripts/": "they take minutes",
    "cd fuzz/": "it needs a crash",
    "moto_server": "the fixture starts one on a free port",
    "MOTO_": "the fixture starts one on a free port",
    "cd examples/terraform": "test_terraform.py",
    "docker build": "it needs an engine and a registry",
    "aws cloudformation deploy": "it needs an account",
}
# The fixed ports become those of this test's servers, and what would not end is made to.
PRELUDE = """
set -o pipefail
ROLE=arn:aws:iam::123456789012:role/timer
plimsoll() {
  case $1 in
    serve) exec 3< <(exec "$PLIMSOLL" "$@") && read -r <&3 && kill $! ;;
    run) "$PLIMSOLL" "$@" --stop-after 1s ;;
    trial) "$PLIMSOLL" "$@" --help ;;
    *) "$PLIMSOLL" "$@" ;;
  esac
}
"""


def script(block: str, server: Server, moto: str) -> str:
    lines = block.replace("\\\n", " ").splitlines()
    kept = "\n".join(line for line in lines if not line.startswith(tuple(LEFT_OUT)))
    kept = re.sub(r"^(plimsoll serve(?!.*--port))", r"\1 --port 0", kept, flags=re.MULTILINE)
    kept = re.sub(r"(--port|--listen) \d+", r"\1 0", re.sub(r" &$", "", kept, flags=re.MULTILINE))
    kept = re.sub(r"cargo run --release (-q )?--", "plimsoll", kept)
    return PRELUDE + kept.replace("http://127.0.0.1:4566", server.url).replace("http://127.0.0.1:5000", moto)


def exchanges(block: str) -> Iterator[tuple[str, list[str]]]:
    """Each command of a `console` block, and the lines that it is shown to print."""
    for exchange in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, *shown = exchange.rstrip("\n").split("\n")
        yield command, shown


def assert_shows(shown: list[str], printed: str) -> None:
    """A line `...` stands for any lines."""
    pattern = "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line) + r" *\n" for line in shown)
    assert re.fullmatch(pattern, printed), "the page shows\n{}\nand it printed\n{}".format("\n".join(shown), printed)


@pytest.fixture(scope="module")
def moto(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    with emulating(tmp_path_factory.mktemp("moto")) as url:
        behind = Server(int(url.rsplit(":", 1)[1]))
        behind.client("logs").create_log_group(logGroupName="/aws/events/ecs")
        behind.client("dynamodb").create_table(
            TableName="plimsoll",
            BillingMode="PAY_PER_REQUEST",
            AttributeDefinitions=[{"AttributeName": "group", "AttributeType": "S"}],
            KeySchema=[{"AttributeName": "group", "KeyType": "HASH"}],
        )
        yield url


@pytest.fixture
def shop(tmp_path: Path) -> Path:
    for files in [ROOT / "examples/shop", Path(__file__).parent / "shop"]:
        shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "examples/documents/managed-provider.yaml", tmp_path / "managed.yaml")
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_the_commands_of_a_page_succeed_and_print_what_it_shows(page: Path, shop: Path, moto: str) -> None:
    with serving(shop / "cluster.yaml", "--speed", "1", "--forward", moto) as server:
        server.advance(1800)
        group = server.client("autoscaling").describe_auto_scaling_groups()["AutoScalingGroups"][0]
        provider = (ROOT / "examples/documents/group-provider.yaml").read_text()
        (shop / "provider.yaml").write_text(re.sub(r"arn:aws\S+", group["AutoScalingGroupARN"], provider))
        path = f"{need(CLIENTS / 'cli/bin/aws').parent}:{server.environment['PATH']}"
        environment = server.environment | {"PATH": path, "PLIMSOLL": str(PLIMSOLL), "NO_COLOR": "1"}
        for kind, block in BLOCK.findall(page.read_text()):
            for tool in re.findall(r"(?:^|[$|] )(jq|curl|git) ", block, re.MULTILINE):
                need(Path(shutil.which(tool) or tool))
            for commands, shown in exchanges(block) if kind == "console" else [(block, [])]:
                printed = run(["bash", "-ec", script(commands, server, moto)], environment, shop)
                if shown and not commands.startswith(tuple(LEFT_OUT)):
                    assert_shows(shown, printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page: Path) -> None:
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings], (name, anchor)


def test_the_readme_lists_every_page() -> None:
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []
