import ast

import pytest

from pa4.kit.source.toplevel import essential

START = "import time\nfrom config import CONFIG\ndef base():\n    return CONFIG, time\n"


@pytest.mark.parametrize(
    ("line", "is_kept"),
    [("CONFIG['base'] = 1", True), ("CONFIG.update(base=1)", True), ("time.sleep(60)", False)],
)
def test_a_file_that_hangs_keeps_its_changes_to_what_it_imports(line, is_kept):
    statements = ast.parse(START + line).body
    assert (statements[-1] in essential(statements)) == is_kept
