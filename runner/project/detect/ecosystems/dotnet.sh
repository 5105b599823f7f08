# shellcheck shell=bash
# For dotnet.c.

# conda-forge lacks many of the exact releases that global.json asks for.
allow_installed_sdk() {
  if dotnet --version >/dev/null 2>&1 || [ ! -f "$1" ]; then return; fi
  sed -i -E 's/"sdk"( *:)/"unused-sdk"\1/' "$1"
}

# A project is code, so this one is ours.
probe_nuget() {
  dotnet new classlib --no-restore --no-update-check --name Probe --output .
  dotnet add package xunit.abstractions --version 2.0.3
}

# `dotnet test` writes JUnit only with a package that the project would have to add.
trx_to_junit() {
  python3 - "$1" <<'END'
import pathlib, sys, xml.etree.ElementTree as xml
suite = xml.Element("testsuite")
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.trx")):
    run = xml.parse(path)
    if any("run was aborted" in (note.text or "") for note in run.iterfind(".//{*}RunInfo/{*}Text")):
        sys.exit()  # The results of part of a run must not pass for those of all of it.
    classes = {test.get("id"): test.find("{*}TestMethod").get("className") for test in run.iterfind(".//{*}UnitTest")}
    for result in run.iterfind("{*}Results/{*}UnitTestResult"):
        group = classes[result.get("testId")]
        case = xml.SubElement(suite, "testcase", classname=group, name=result.get("testName").removeprefix(group + "."))
        if result.get("outcome") != "Passed":
            kind = "skipped" if result.get("outcome") == "NotExecuted" else "failure"
            xml.SubElement(case, kind).text = "\n".join(each.text or "" for each in result.iterfind(".//{*}ErrorInfo/*"))
if len(suite):
    xml.ElementTree(suite).write(".glovebox-junit.xml")
END
}
