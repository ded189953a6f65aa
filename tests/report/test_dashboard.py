import html
import re
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.processes import ask_prefect, eventually, guestcast
from support.reports import MARKDOWN, SCRIPT, SIZES, release
from support.workspaces import drop

from guestcast.errors import RefusedFileError
from guestcast.pipeline.briefing import brief
from guestcast.pipeline.edition import refresh
from guestcast.pipeline.load import load_source
from guestcast.pipeline.run import conclude, started
from guestcast.report import markdown

RENDERER = MarkdownIt().enable(["table", "strikethrough"])
RENDERER.validateLink = lambda address: True  # as Prefect's own shows SVG images


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text('ab 日\n\\`*_[]()<>|&;#!~$@:/."', max_size=14) | st.sampled_from([SCRIPT, MARKDOWN, "&amp;"]))
def test_any_name_stays_text_in_a_table(name):
    rendered = re.sub("</?code>", "", RENDERER.render(markdown.table(["Name", "Next"], [(name, "end")])))
    shown = html.escape(" ".join(name.split()), quote=False).replace('"', "&quot;")
    assert rendered.split('<td style="text-align:left">')[1:] == [
        f"{shown}</td>\n",
        "end</td>\n</tr>\n</tbody>\n</table>\n",
    ]


def test_addresses_do_not_become_links_and_plain_names_need_no_escapes():
    assert markdown.text("https://a.example www.b.example") == "`https://a.example` `www.b.example`"
    assert (
        markdown.text("inbox/room_nights-2025.csv (Asia / Korea)")
        == "inbox/room_nights-2025.csv (Asia / Korea)"
    )


def test_a_refused_file_heads_the_summary_and_the_validation(workspace):
    drop(workspace.folder, "[b].csv", "<html>Sign in</html>")
    with started(workspace, "run", date(2025, 8, 2)) as run:
        run.tell("main", "Nothing new.")
        with pytest.raises(RefusedFileError) as refusal:
            load_source(run, "main")
        run.journal.failures.append(("main", str(refusal.value)))
        conclude(run)
        briefing = brief(run)
    cards = {key: description for key, (description, _) in briefing.pages.items()}
    assert (list(cards), cards["validation"]) == (["summary", "validation"], "1 file refused")
    assert cards["summary"].startswith(r"**1 failure.** main: inbox/\[b\].csv was refused")
    summary, validation = (RENDERER.render(page) for _, page in briefing.pages.values())
    assert summary.startswith("<ul>\n<li><strong>main failed:</strong> inbox/[b].csv was refused")
    assert "sign-in" in validation


def briefing_of_a_run(workspace, day):
    with started(workspace, "run", day) as run:
        with run.noting_failure("main"):
            load_source(run, "main")
            refresh(run, "main")
        conclude(run)
        return brief(run).pages


def test_a_collapse_heads_the_summary_and_its_card_and_the_charts_card_names_its_series(workspace):
    fallen = {(name, "2025-08"): size * (20 + place * 9) for place, (name, size) in enumerate(SIZES.items())}
    drop(workspace.folder, "2025-09-01.csv", release("2025-08", fallen))
    pages = briefing_of_a_run(workspace, date(2025, 9, 1))
    card, summary = pages["summary"]
    assert card.startswith("**1 critical alert, 1 new edition.** main: Arrivals collapsed in August 2025: ")
    assert summary.startswith("- **Critical alert, main:** Arrivals collapsed in August 2025: ")
    assert pages["outlook-main"][0].startswith(f"{markdown.text(SCRIPT)}. Arrivals, 2025 forecast: ")


def test_a_file_that_is_refused_again_is_named_again(workspace):
    drop(workspace.folder, "page.csv", "<html>Sign in</html>")
    briefing_of_a_run(workspace, date(2025, 8, 2))
    pages = briefing_of_a_run(workspace, date(2025, 8, 3))
    assert "| main | inbox/page.csv | refused again |" in pages["summary"][1]
    assert pages["validation"][0] == "1 file refused"


@pytest.mark.slow
def test_a_run_leaves_artifacts_and_its_alerts_become_events(workspace, server):
    drop(workspace.folder, "2025-09-01.csv", release("2025-08", {("台灣", "2025-08"): 9_000}))
    done = guestcast("run", "--workspace", workspace.folder, "--as-of", "2025-09-01", env=server)
    assert done.returncode == 0, done.stdout + done.stderr
    api_url = server["PREFECT_API_URL"]

    (flow_run,) = ask_prefect(api_url, "flow_runs/filter", sort="START_TIME_DESC", limit=1)
    found = ask_prefect(api_url, "artifacts/filter", artifacts={"flow_run_id": {"any_": [flow_run["id"]]}})
    artifacts = {artifact["key"]: artifact["data"] for artifact in found}
    assert set(artifacts) == {"summary", "alerts", "validation", "models", "outlook-main"}
    summary = RENDERER.render(artifacts["summary"])
    for words in ("台灣", "checks passed", "seasonal_naive, updated", html.escape(SCRIPT, quote=False)):
        assert words in summary
    assert "台灣" in artifacts["alerts"]
    assert '<img src="data:image/svg+xml' in RENDERER.render(artifacts["outlook-main"])
    assert artifacts["outlook-main"] in artifacts["summary"]

    def events_on_taiwan():
        named = {"event": {"name": ["guestcast.alert.opened"]}}
        events = ask_prefect(api_url, "events/filter", filter=named)["events"]
        return [event for event in events if event["payload"]["series"] == "台灣"]

    (event,) = eventually(events_on_taiwan, seconds=60)
    assert (event["resource"]["guestcast.severity"], event["resource"]["guestcast.source"]) == (
        "warning",
        "main",
    )
    assert event["payload"]["run_id"] == "run-000004"
