"""The manual's own commands and snippets, so that tests can run them."""

import re

from helpers import ROOT


def section(page, heading=None):
    text = (ROOT / "docs" / page).read_text()
    if heading is None:
        return text
    return re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^##+ |\Z)", text, re.M | re.S)[1]


def blocks(page, language, heading=None):
    found = re.findall(rf"^```{language}\n(.*?)^```", section(page, heading), re.M | re.S)
    assert found, f"{page} has no {language} under {heading}"
    return found
