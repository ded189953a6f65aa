import base64
import html
import re
from datetime import date
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.processes import ask_prefect, eventually, guestcast
from support.reports import MARKDOWN, SCRIPT, contents_of, release
from support.workspaces import drop

from guestcast.errors import RefusedFileError
from guestcast.pipeline.briefing import brief
from guestcast.pipeline.load import load_source
from guestcast.pipeline.run import conclude, started
from guestcast.report import markdown
from guestcast.report.contents import Contents
from guestcast.report.picture import headline_chart

RENDERER = MarkdownIt().enable(["table", "strikethrough"])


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


@pytest.mark.parametrize("name", [SCRIPT, MARKDOWN, "台灣", "とうきょう"])
def test_the_chart_leaves_its_title_to_the_browser_as_text(awkward, name):
    frames = vars(contents_of(awkward))
    own = {key: rows[rows.series == name] if "series" in rows else rows for key, rows in frames.items()}
    kind, _, image = headline_chart(*Contents(**own).chapters()).partition(",")
    texts = ElementTree.fromstring(base64.b64decode(image)).iter("{http://www.w3.org/2000/svg}text")
    assert kind == "data:image/svg+xml;base64"
    assert f"{name}: arrivals by month" in [text.text for text in texts]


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
    assert (cards, briefing.charts) == ({"summary": "1 failure", "validation": "1 file refused"}, {})
    summary, validation = (RENDERER.render(page) for _, page in briefing.pages.values())
    assert summary.startswith("<ul>\n<li><strong>main failed:</strong> inbox/[b].csv was refused")
    assert "sign-in" in validation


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
    assert artifacts["outlook-main"].startswith("data:image/svg+xml")
    assert f"]({artifacts['outlook-main']})" in artifacts["summary"]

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
