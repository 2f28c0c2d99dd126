"""A pytest plugin that collects only the test files that remit's request names."""

import json
import os

with open(os.path.join(os.path.dirname(os.path.dirname(__file__)), "request.json"), encoding="utf-8") as file:
    NAMES = json.load(file).get("focus") or []

# A pytest that the tests themselves start must not be narrowed.
os.environ["PYTEST_ADDOPTS"] = os.environ.get("PYTEST_ADDOPTS", "").replace("-p remit_focus", "")


def pytest_ignore_collect(collection_path):
    name = collection_path.name
    if name.endswith(".py") and name != "__init__.py" and not any(part in name for part in NAMES):
        return True
    return None
