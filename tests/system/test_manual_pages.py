"""The element's and the library's pages say what the product does, and their snippets run."""

import shutil

import element_tables
import manual
import numpy as np
import pytest
from helpers import ROOT, assert_cleaned, decode, lag, run


def test_the_tables_match_the_built_element():
    for heading, table in element_tables.tables().items():
        assert table + "\n" in manual.section("element.md", heading), "run tests/system/element_tables.py"


@pytest.mark.parametrize("command", [c for c in manual.blocks("element.md", "sh") if "noisy.wav" in c])
def test_the_elements_commands_clean_a_file(command, noisy, tmp_path):
    """test_manual_snippets.py runs the others, with stand-ins for the devices."""
    shutil.copy(noisy, tmp_path / "noisy.wav")
    result = run("bash", "-ec", command, cwd=tmp_path)
    if "post-speech-messages" in command:
        assert (
            result.stdout.count(b"speaking=(boolean)true")
            == result.stdout.count(b"speaking=(boolean)false")
            > 0
        )
    else:
        output = decode(tmp_path / "clean.wav")
        assert len(output) == len(decode(noisy)) and lag(output, decode(noisy)) == 0
        assert_cleaned(output, decode(noisy))


@pytest.mark.parametrize("language", manual.LANGUAGES)
def test_the_librarys_programs_print_what_the_page_says(language, tmp_path):
    programs, outputs = (manual.blocks("library.md", kind) for kind in ("c", "text"))
    for program, output in zip(programs, outputs, strict=True):
        assert manual.build_and_run(program, language, tmp_path).startswith(output.removesuffix("...\n"))


@pytest.mark.parametrize("language", manual.LANGUAGES)
def test_a_program_written_for_version_1_still_runs(language, tmp_path):
    printed = manual.build_and_run((ROOT / "tests/data/version-1-program.c").read_text(), language, tmp_path)
    latency, *lowered_db = map(float, printed.split())
    assert latency == 960
    assert lowered_db[0] > 20 and np.allclose(lowered_db[1:], [12, 0], atol=1)


def test_every_property_of_version_1_is_unchanged():
    """Programs may pass an enum's number, and name its type."""
    before = (ROOT / "tests/data/version-1-properties.txt").read_text().splitlines()
    assert len(before) > 30 and not set(before) - set(element_tables.interface())
