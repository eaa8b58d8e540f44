"""The manual's own commands and snippets, so that tests can run them."""

import os
import re
import textwrap

from helpers import BUILD, ROOT, run

PAGES = ["../README.md", *sorted(path.name for path in ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)
STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")
LANGUAGES = {"C11": ("cc", "-std=c11", "-xc"), "C++": ("c++", "-std=c++11", "-xc++")}


def section(page, heading=None):
    text = (ROOT / "docs" / page).read_text()
    if heading is None:
        return text
    return re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^##+ |\Z)", text, re.M | re.S)[1]


def snippets(text):
    """Each fenced block, as its language and its text."""
    return [(language, textwrap.dedent(block)) for language, block in FENCED.findall(text)]


def blocks(page, language, heading=None):
    found = [block for kind, block in snippets(section(page, heading)) if kind == language]
    assert found, f"{page} has no {language} under {heading}"
    return found


def prose(page):
    return FENCED.sub("", section(page))


def commands(script):
    """One for each logical line."""
    lines = (line.strip() for line in re.sub(r"\\\n\s*", "", script).splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def build_and_run(source, language, folder):
    library = BUILD / "enhance"
    flags = (f"-I{ROOT}/enhance", f"-L{library}", "-lspeechenhance", "-lm")
    run(*LANGUAGES[language], *STRICT, "-", *flags, "-o", folder / "program", input=source.encode())
    return run(folder / "program", env=os.environ | {"LD_LIBRARY_PATH": str(library)}).stdout.decode()
