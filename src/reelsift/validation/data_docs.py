"""Great Expectations' Data Docs: a page for each suite that has run."""

from pathlib import Path

from great_expectations.core import ExpectationSuiteValidationResult
from great_expectations.render.renderer import ValidationResultsPageRenderer
from great_expectations.render.view import DefaultJinjaPageView

from reelsift.files import write_text

# Data Docs leave values unescaped, and tell several outside hosts that they were opened. The
# policy is in the page so that it holds on disk as well.
POLICY = "default-src 'none'; style-src 'unsafe-inline'"
SEALED = f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'


def add(result: ExpectationSuiteValidationResult, site: Path) -> None:
    site.mkdir(exist_ok=True)
    page = DefaultJinjaPageView().render(
        ValidationResultsPageRenderer().render(result), show_how_to_buttons=False
    )
    write_text(site / f"{result.suite_name}.html", page.replace("<head>", f"<head>{SEALED}", 1))
