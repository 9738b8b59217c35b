"""Great Expectations' Data Docs: a page for each suite that has run, and an index of them."""

from html import escape
from pathlib import Path
from urllib.parse import quote

from great_expectations.core import ExpectationSuiteValidationResult
from great_expectations.render.renderer import ValidationResultsPageRenderer
from great_expectations.render.view import DefaultJinjaPageView

from reelsift.files import write_text

# Data Docs leave values unescaped. The policy is in the page so that it holds on disk as well.
NO_SCRIPTS = """<meta http-equiv="Content-Security-Policy" content="script-src 'none'">"""


def add(result: ExpectationSuiteValidationResult, site: Path) -> None:
    site.mkdir(exist_ok=True)
    page = DefaultJinjaPageView().render(
        ValidationResultsPageRenderer().render(result), show_how_to_buttons=False
    )
    write_text(site / f"{result.suite_name}.html", page.replace("<head>", f"<head>{NO_SCRIPTS}", 1))
    links = "".join(
        f'<li><a href="{quote(suite.name)}">{escape(suite.stem)}</a></li>'
        for suite in sorted(site.glob("[!.]*.html"))
        if suite.stem != "index"
    )
    write_text(
        site / "index.html",
        '<!doctype html><meta charset="utf-8"><title>Data Docs</title>'
        f'<body style="font: 16px/1.8 system-ui; margin: 2rem"><h1>Data Docs</h1><ul>{links}</ul>',
    )
