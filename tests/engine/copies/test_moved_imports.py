from importlib import import_module

import pytest

from pa4.copies.migrations.imports import MODULES, NAMES, with_new_imports


@pytest.mark.parametrize("path", MODULES)
def test_a_moved_module_is_where_the_upgrade_says(path):
    new_path = with_new_imports("script.py", f"pa4.{path}")
    assert import_module(new_path).__name__ == new_path != f"pa4.{path}"


@pytest.mark.parametrize("path", [p for p, home in NAMES.items() if not home.startswith("shared.")])
def test_a_moved_name_is_where_the_upgrade_says(path):
    module, _, name = path.rpartition(".")
    imported = {}
    exec(with_new_imports("script.py", f"from pa4.{module} import {name}"), imported)
    assert name in imported
