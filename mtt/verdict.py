"""Holds the client's JUnit report against the tests that it was given.

The client exits with 0 after a failed Shell section, and after running nothing at all.
"""

import argparse
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

BUILDS = ("MiddlewareBuild", "TestBuild")
CLOSING_LINE = re.compile(r"^[1-9]\d* passed, 0 failed$", re.M)


def outcome(name: str, case: ElementTree.Element | None) -> str:
    """A test must show its closing line, since an interrupted section counts as a success."""
    if case is None or "Prior dependent step" in case.findtext("system-err", ""):
        return "not run"
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    if name.startswith("TestRun") and not CLOSING_LINE.search(case.findtext("system-out", "")):
        return "not run"
    return "passed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", type=Path, help="the .ini file with the TestRun sections")
    parser.add_argument("report", type=Path, help="the client's JUnit report")
    options = parser.parse_args()
    try:
        tests = re.findall(r"^\[(TestRun:.*)\]$", options.sections.read_text(), re.M)
        report = ElementTree.parse(options.report)
    except (OSError, ElementTree.ParseError) as error:
        print(f"there is no usable report: {error}")
        return 1

    cases = {case.get("name", ""): case for case in report.iter("testcase")}
    steps = dict.fromkeys([*BUILDS, *cases, *tests])
    outcomes = {name: outcome(name, cases.get(name)) for name in steps}
    built = all(outcomes[name] == "passed" for name in BUILDS)
    for name, result in outcomes.items():
        if result != "passed" and (built or name not in tests):
            print(f"{result}: {name}")

    results = [outcomes[name] for name in tests]
    passed, missing = results.count("passed"), results.count("not run")
    if missing:
        print(f"only {len(tests) - missing} of {len(tests)} tests ran")
    print(f"{passed} passed, {len(tests) - passed} failed")
    return 0 if tests and set(outcomes.values()) == {"passed"} else 1


if __name__ == "__main__":
    sys.exit(main())
