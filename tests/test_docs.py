"""Runs the manual's examples, and compares its links, tables and headline with the repository."""

import re
import shlex
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from markdown_it import MarkdownIt

from ifial.experiments.cli import fetch, main, verify
from ifial.experiments.planning import config
from ifial.experiments.reporting.figures.figure import Figure
from ifial.experiments.reporting.labels import get_label
from ifial.experiments.storage.scores_csv import COLUMNS
from tests.support.cohort import make_cohort
from tests.support.commands import ROOT, make_plan

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
STUDY_PAGE = ROOT / "docs/study.md"
FILE_NAME_COMMENT = re.compile(r"# (\S+\.(?:py|yaml))\n")
FAST_OVERRIDES = ("budget=smoke", "trials=1", "method=logistic", "highlight=auto")


def read_page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def parse_page(page):
    return MarkdownIt().enable("table").parse(read_page(page))


def get_code_blocks(page, *languages):
    return [token.content for token in parse_page(page) if token.info in languages]


def get_python_examples(page):
    return [code for code in get_code_blocks(page, "python") if not FILE_NAME_COMMENT.match(code)]


def get_commands(page, program_pattern):
    """The arguments of each shell command whose program matches."""
    return parse_commands("".join(get_code_blocks(page, "sh")), program_pattern)


def parse_commands(script, program_pattern):
    script = script.replace("\\\n", "").replace("$TASK", "1")
    lines = re.findall(rf"^(?:{program_pattern}) (.*)", script, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def get_benchmark_commands(page):
    return get_commands(page, r"ifial|python run\.py")


def get_heading_anchors(page):
    tokens = parse_page(page)
    titles = [
        tokens[i + 1].content for i, token in enumerate(tokens) if token.type == "heading_open"
    ]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def get_code_spans(page):
    return set(re.findall(r"`([^`\n]+)`", read_page(page)))


def parametrize_pages(predicate=bool):
    return pytest.mark.parametrize(
        "page", list(filter(predicate, PAGES)), ids=lambda path: path.stem
    )


@pytest.fixture
def example_directory(tmp_path, monkeypatch):
    """The working directory, with the tutorial's table and the files that the pages show."""
    monkeypatch.chdir(tmp_path)
    # workers=auto then runs in-process, which saves each worker's imports.
    monkeypatch.setattr(config, "count_available_cores", lambda: 0)
    exec(get_python_examples("docs/tutorial.md")[0], {})
    visits = make_cohort().rename(columns={"visit": "visit date", "site": "hospital"})
    visits.to_excel("visits.xlsx", index=False)
    for code in (code for page in PAGES for code in get_code_blocks(page, "python", "yaml")):
        if match := FILE_NAME_COMMENT.match(code):
            (tmp_path / match[1]).write_text(code)


@pytest.fixture
def run_main(monkeypatch, capsys):
    """Calls the entry point in this process, and returns its standard output."""
    monkeypatch.setenv("HYDRA_FULL_ERROR", "0")
    monkeypatch.setattr(main.signal, "signal", lambda *arguments: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ifial", *arguments])
        main.main()
        return capsys.readouterr().out

    return run


@parametrize_pages(lambda page: page != STUDY_PAGE and get_python_examples(page))
@pytest.mark.usefixtures("example_directory")
def test_python_examples_run(page, capsys):
    exec("\n".join(get_python_examples(page)), {})
    assert capsys.readouterr().out


@parametrize_pages(get_benchmark_commands)
@pytest.mark.usefixtures("example_directory")
def test_commands_are_valid_and_run_on_example_files(page, run_main, monkeypatch):
    """A command that needs the network, Slurm or an extra stops after its options are validated."""

    def stop_command(*arguments, **keywords):
        raise NotImplementedError

    monkeypatch.setattr(fetch, "load_dataset", stop_command)
    monkeypatch.setattr(verify, "compute_differences", stop_command)
    for arguments in get_benchmark_commands(page):
        command = " ".join(arguments)
        if "hyperimpute" in command or "dataset=openml" in command:
            assert main.compose_config(*(item for item in arguments if "=" in item))
        elif arguments[0] in ("fetch", "verify"):
            with pytest.raises(NotImplementedError):
                run_main(*arguments)
        elif arguments[0] == "--multirun":
            assert make_plan(*(item.partition(",")[0] for item in arguments[1:])).methods
        elif "method=best" in arguments:
            assert "Model:" in run_main(*arguments)
        elif arguments[0] == "fit":
            assert run_main(*arguments, "method=logistic-fixed")
        elif arguments[0] in ("predict", "report"):
            assert run_main(*arguments)
        elif arguments[0] == "check":
            assert ": ok" in run_main(*arguments)
        else:
            assert make_plan(*(item for item in arguments if item != "status")).methods
            if "dataset=file" in arguments:
                assert run_main(*arguments, *FAST_OVERRIDES)


@pytest.mark.usefixtures("example_directory")
def test_study_runs_in_order_and_writes_listed_files(run_main, tmp_path, monkeypatch):
    # Rendering is slow, and has its own tests.
    monkeypatch.setattr(Figure, "images", dict.fromkeys(("pdf", "png", "svg"), b""))
    (options,) = get_commands(STUDY_PAGE, " +ifial")
    outputs = []
    for token in parse_page(STUDY_PAGE):
        if token.info == "python" and not FILE_NAME_COMMENT.match(token.content):
            exec(token.content, {})
        elif token.info == "sh":
            for arguments in parse_commands(token.content.replace("study\n", "study \n"), "study"):
                outputs.append(run_main(*options[:-1], *arguments, "budget=smoke"))
    first, brier, _, dropout = outputs
    assert "gaussian-gbt" in first
    assert "Brier" in brier
    assert "dropout" in dropout
    paths = [span for span in get_code_spans(STUDY_PAGE) if span.endswith((".tex", ".pdf"))]
    assert paths
    assert [path for path in paths if not (tmp_path / "paper" / path).exists()] == []
    assert pd.read_csv("out-of-fold.csv").method.nunique() == 4


def test_exports_and_model_predictions_have_different_paths():
    """An export refuses to overwrite the other kind of file, and readers use one directory."""
    script = "".join(code for page in PAGES for code in get_code_blocks(page, "sh"))
    exports = set(re.findall(r" predictions=(\S+)", script))
    assert exports
    assert exports.isdisjoint(re.findall(r" output=(\S+)", script))


def test_make_commands_name_existing_targets():
    commands = (arguments for page in PAGES for arguments in get_commands(page, "make"))
    targets = {item for arguments in commands for item in arguments if "=" not in item}
    process = subprocess.run(["make", "--dry-run", *targets], cwd=ROOT, capture_output=True)
    assert process.returncode == 0, process.stderr


@parametrize_pages()
def test_relative_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read_page(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in get_heading_anchors(target), f"{path}#{anchor}"


def test_development_page_names_existing_paths():
    spans = get_code_spans("docs/development.md")
    paths = {span for span in spans if re.fullmatch(r"[\w.]+/[\w./]*", span)}
    assert paths
    assert {path for path in paths if not (ROOT / path).exists()} == set()


@pytest.mark.parametrize(
    ("page", "config_path", "internal_keys"),
    [
        ("running", "config", {"defaults", "outputs", "revision", "subdirectory", "timing_seed"}),
        ("your-data", "dataset/file", {"defaults"}),
        ("your-data", "dataset/openml", set()),
    ],
)
def test_option_tables_list_every_option(page, config_path, internal_keys):
    keys = yaml.safe_load(read_page(f"configs/{config_path}.yaml")).keys()
    assert keys - get_code_spans(f"docs/{page}.md") == internal_keys


def test_store_page_lists_every_score_column():
    assert COLUMNS.keys() <= get_code_spans("docs/store.md")


@pytest.mark.parametrize("name", ["table2", "table3", "table4"])
def test_readme_ranks_match_committed_tables(name):
    ranks = pd.read_csv(ROOT / f"results/tables/{name}.csv", index_col="method").place
    row = re.search(rf"{name}\.md\) \| (.*) \|", read_page("README.md"))[1]
    method_count, _, sequential, interleaved, first = row.split(" | ")
    assert (int(sequential), int(interleaved)) == (ranks["ifial"], ranks["ifial-interleaved"])
    assert (int(method_count), first) == (len(ranks) - 1, get_label(ranks.idxmin()))
