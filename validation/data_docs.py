"""Renders a validation's results as Great Expectations' Data Docs, on one page.

Its own frame loads styles, scripts and a logo from six hosts, so the page has another.
"""

from collections.abc import Iterable

from great_expectations.core import ExpectationSuiteValidationResult
from great_expectations.render.renderer import ValidationResultsPageRenderer
from great_expectations.render.view import DefaultJinjaPageView

_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Data Docs</title>
<style>
body { max-width: 960px; margin: 24px auto; padding: 0 16px; font: 15px/1.5 system-ui, sans-serif; }
article { margin-top: 32px; border-top: 2px solid #c3ccd6; }
h2, h3, h4, h5, h6, p { margin: 6px 0; font-size: 1em; }
table { width: 100%; margin-bottom: 12px; border-collapse: collapse; table-layout: fixed; }
th, td { padding: 4px 8px; border-bottom: 1px solid #e9edf1; text-align: left; }
th:first-child, td:has(> div > span > i.fas) { width: 64px; }
.collapse, a[data-toggle] { display: none; }
a { color: inherit; text-decoration: none; pointer-events: none; }
.text-danger { color: #b3261e; }
.fa-check-circle::before { content: "✓"; color: #1b7f4b; font-style: normal; }
.fa-times::before { content: "✗"; color: #b3261e; font-style: normal; }
</style>
<h1>Data Docs</h1>
<p>Great Expectations' checks of {{ labelling | e }}, a batch of rows at a time.</p>
{% for document in documents %}<article>
{% for section in document["sections"] %}
{% set section_loop = loop %}{% include "section.j2" %}
{% endfor %}
</article>{% endfor %}
</html>
"""


def page_of(labelling: str, results: Iterable[ExpectationSuiteValidationResult]) -> str:
    """HTML that loads nothing."""
    documents = [ValidationResultsPageRenderer().render(each).to_json_dict() for each in results]
    template = DefaultJinjaPageView().env.from_string(_PAGE)
    return str(template.render(labelling=labelling, documents=documents))
