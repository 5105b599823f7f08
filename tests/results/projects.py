"""One tiny project for each test tool, with the same tests in each.

`adds` passes, `later` is skipped, and `old` and `fresh` pass while @OLD@ and @FRESH@ are 1.
@BROKEN@ and @CRASH@ are empty, or code that does not compile and code that ends the process.
"""

from dataclasses import dataclass, field


@dataclass
class Project:
    files: dict[str, str]
    # Each is recorded in every scenario.
    commands: dict[str, str]
    # These are recorded only with both tests failing.
    extra: dict[str, str] = field(default_factory=dict)
    crash: str = ""
    # A command, and the pattern of the JUnit files that it writes.
    junit: tuple[str, str] | None = None


def javascript(imports):
    return {
        "test/a.test.js": imports
        + """
describe('sums', () => {
  it('adds', () => {});
  it('old', () => { assert.equal(1, @OLD@, 'old is wrong'); });
  it.skip('later', () => {});
  describe('deep', () => {
    it('fresh', () => { console.log('some noise'); assert.equal(1, @FRESH@, 'fresh is wrong'); });
  });
});
""",
        "test/b.test.js": imports + "@BROKEN@\nit('other', () => { @CRASH@ });\n",
    }


REQUIRE = "const assert = require('assert');\n"
NODE_TEST = javascript(REQUIRE + "const {describe, it} = require('node:test');\n")
C_TEST = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
@BROKEN@
int main(int argc, char **argv) {
    const char *name = argv[argc - 1];
    if (strstr(name, "other")) { @CRASH@ }
    if (strstr(name, "old") && @OLD@ != 1) return puts("old is wrong"), 1;
    if (strstr(name, "fresh") && @FRESH@ != 1) return puts("fresh is wrong"), 1;
    return strstr(name, "later") ? 77 : 0;
}
"""
JAVA = {
    "src/test/java/demo/SumsTest.java": """package demo;
import org.junit.jupiter.api.*;
class SumsTest {
  @Test void adds() {}
  @Test void old() { Assertions.assertEquals(1, @OLD@, "old is wrong"); }
  @Test void fresh() { if (@FRESH@ != 1) throw new IllegalStateException("fresh is wrong"); }
  @Test @Disabled void later() {}
}
""",
    "src/test/java/demo/ZebraTest.java": """package demo;
@BROKEN@
class ZebraTest { @org.junit.jupiter.api.Test void other() { @CRASH@ } }
""",
}
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>demo</groupId><artifactId>demo</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source>
<maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId>
<version>5.10.2</version><scope>test</scope></dependency></dependencies>
<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>%s</version>
</plugin></plugins></build></project>
"""
CMAKE = "cmake -B out >/dev/null && cmake --build out && cd out && ctest"

PROJECTS = {
    "pytest": Project(
        {
            "test_a.py": """import logging, pytest
def test_adds(): logging.error("FAILED")
def test_old(): assert 1 == @OLD@, "old is wrong"
@pytest.mark.skip(reason="not yet")
def test_later(): pass
class TestDeep:
    @pytest.mark.parametrize("text", ["a - b"])
    def test_fresh(self, text):
        print("some noise")
        assert 1 == @FRESH@, "fresh is wrong"
""",
            "test_b.py": "import os\n@BROKEN@\ndef test_other():\n    pass; @CRASH@\n",
        },
        {"plain": "pytest", "verbose": "pytest -v"},
        {
            "quiet": "pytest -q",
            "colour": "pytest --color=yes -rA",
            "uncaptured": "pytest -v -s",
            "logged": "pytest -v -o log_cli=true",
            "parallel": "pytest -v -n 2",
            "unlisted": "pytest -rs",
            "stop": "pytest -x",
        },
        "os.abort()",
        ("pytest --junitxml=r.xml", "r.xml"),
    ),
    "unittest": Project(
        {
            "test_a.py": """import unittest
class Sums(unittest.TestCase):
    def test_adds(self):
        "Its docstring."
    def test_old(self): self.assertEqual(1, @OLD@, "old is wrong")
    @unittest.skip("not yet")
    def test_later(self): pass
    def test_fresh(self):
        print("some noise", flush=True)
        with self.subTest(n=1):
            if @FRESH@ != 1: raise ValueError("fresh is wrong")
""",
            "test_b.py": "import os, unittest\n@BROKEN@\nclass More(unittest.TestCase):\n"
            "    def test_other(self): pass; @CRASH@\n",
        },
        {"plain": "python3 -m unittest", "verbose": "python3 -m unittest -v"},
        {},
        "os.abort()",
    ),
    "node": Project(
        NODE_TEST,
        {"spec": "node --test --test-reporter=spec", "tap": "node --test --test-reporter=tap"},
        {},
        "process.exit(3);",
        ("node --test --test-reporter=junit --test-reporter-destination=r.xml", "r.xml"),
    ),
    "node20": Project(
        NODE_TEST,
        {"spec": "$NODE20 --test --test-reporter=spec", "tap": "$NODE20 --test"},
        {},
        "process.exit(3);",
    ),
    "jest": Project(
        javascript(REQUIRE) | {"package.json": '{"scripts": {"test": "jest"}}'},
        {"plain": "npm test", "verbose": "jest --verbose"},
        {"colour": "jest --colors", "stop": "jest --bail -i"},
        "process.exit(3);",
        ("jest --reporters=jest-junit", "junit.xml"),
    ),
    "vitest": Project(
        javascript("import assert from 'assert';\n"),
        {"plain": "vitest run --globals", "verbose": "vitest run --globals --reporter=verbose"},
        {"stop": "vitest run --globals --bail=1 --no-file-parallelism"},
        "process.kill(process.pid, 'SIGKILL');",
        ("vitest run --globals --reporter=junit --outputFile=r.xml", "r.xml"),
    ),
    "mocha": Project(
        javascript(REQUIRE),
        {"plain": "mocha", "dot": "mocha -R dot"},
        {"colour": "mocha --color", "tap": "mocha -R tap"},
        "process.exit(3);",
    ),
    "tape": Project(
        {
            "t.js": """const test = require('tape');
@BROKEN@
test('adds', t => { t.equal(1, 1); t.skip('later'); t.end(); });
test('old', t => { t.equal(1, @OLD@); t.comment('old is wrong'); t.end(); });
test('fresh', t => { t.equal(1, @FRESH@); t.comment('fresh is wrong'); t.end(); });
test('other', t => { @CRASH@ t.end(); });
"""
        },
        {"plain": "node t.js"},
        {},
        "process.kill(process.pid, 'SIGKILL');",
    ),
    "perl": Project(
        {
            "t.pl": """use Test::More tests => 5; $| = 1;
ok(1, 'adds'); is(1, @OLD@, 'old') or diag('old is wrong');
SKIP: { skip 'later', 1; }
subtest deep => sub { plan tests => 1; is(1, @FRESH@, 'fresh') or diag('fresh is wrong'); };
@BROKEN@
@CRASH@
ok(1, 'other');
"""
        },
        {"plain": "perl t.pl"},
        {},
        "BAIL_OUT('no database');",
    ),
    "go": Project(
        {
            "go.mod": "module example.com/demo\ngo 1.19\n",
            "a/a_test.go": """package a
import "testing"
func TestAdds(t *testing.T) {}
func TestOld(t *testing.T) { if @OLD@ != 1 { t.Error("old is wrong") } }
func TestLater(t *testing.T) { t.Skip("not yet") }
func TestDeep(t *testing.T) {
    t.Run("fresh", func(t *testing.T) { if @FRESH@ != 1 { t.Fatal("fresh is wrong") } })
}
""",
            "b/b_test.go": 'package b\nimport "testing"\n'
            "func TestOther(t *testing.T) { @CRASH@ }\n",
            "b/b.go": "package b\n@BROKEN@\n",
        },
        {"plain": "go test ./...", "verbose": "go test -v ./..."},
        {},
        'panic("gone")',
    ),
    "cargo": Project(
        {
            "Cargo.toml": '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": """/// ```
/// assert_eq!(demo::one(), 1);
/// ```
pub fn one() -> i32 { 1 }
#[test] fn adds() {}
#[test] fn old() { assert_eq!(1, @OLD@, "old is wrong"); }
#[test] #[ignore] fn later() {}
""",
            "tests/deep.rs": '#[test] fn fresh() { assert_eq!(1, @FRESH@, "fresh is wrong"); }\n',
            "tests/more.rs": "@BROKEN@\n#[test] fn other() { @CRASH@ }\n",
        },
        {"plain": "cargo test --no-fail-fast"},
        {"stop": "cargo test", "quiet": "cargo test -q --no-fail-fast"},
        "std::process::abort();",
    ),
    "ctest": Project(
        {
            "t.c": C_TEST,
            "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
project(demo C)
enable_testing()
add_executable(t t.c)
foreach(name adds old later fresh other)
  add_test(NAME ${name} COMMAND t ${name})
endforeach()
set_tests_properties(later PROPERTIES SKIP_RETURN_CODE 77)
""",
        },
        {"plain": CMAKE + " --output-on-failure"},
        {"bare": CMAKE, "verbose": CMAKE + " -V", "stop": CMAKE + " --stop-on-failure"},
        "abort();",
        (CMAKE + " --output-junit r.xml", "out/r.xml"),
    ),
    "meson": Project(
        {
            "t.c": C_TEST,
            "meson.build": """project('demo', 'c')
t = executable('t', 't.c')
foreach name : ['adds', 'old', 'later', 'fresh', 'other']
  test(name, t, args: name)
endforeach
""",
        },
        {"plain": "meson setup out >/dev/null && meson test -C out --print-errorlogs"},
        {},
        "abort();",
        ("meson setup out && meson test -C out", "out/meson-logs/testlog.junit.xml"),
    ),
    "automake": Project(
        {
            "t.c": C_TEST,
            "configure.ac": "AC_INIT([demo],[1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n"
            "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
            "Makefile.am": "check_PROGRAMS = adds old later fresh other\n"
            "AM_DEFAULT_SOURCE_EXT = .c\nTESTS = $(check_PROGRAMS)\n"
            + "".join(
                f"{name}_SOURCES = t.c\n" for name in ["adds", "old", "later", "fresh", "other"]
            ),
        },
        {"plain": "(autoreconf -i && ./configure) >/dev/null 2>&1 && make -s check VERBOSE=1"},
        {},
        "abort();",
    ),
    "maven": Project(
        JAVA | {"pom.xml": POM % "3.2.5"},
        {"plain": "mvn -B -ntp test"},
        {"quiet": "mvn -q test"},
        "Runtime.getRuntime().halt(3);",
        ("mvn -q test", "target/surefire-reports/TEST-*.xml"),
    ),
    "maven2": Project(
        JAVA | {"pom.xml": POM % "2.22.2"},
        {"plain": "mvn -B -ntp test"},
        {},
        "Runtime.getRuntime().halt(3);",
    ),
    "gradle": Project(
        JAVA
        | {
            "settings.gradle": "rootProject.name = 'demo'\n",
            "build.gradle": """plugins { id 'java' }
repositories { mavenCentral() }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
}
test { useJUnitPlatform() }
""",
        },
        {"plain": "gradle --no-daemon --console=plain test"},
        {},
        "Runtime.getRuntime().halt(3);",
    ),
    "rspec": Project(
        {
            "spec/a_spec.rb": """RSpec.describe 'sums' do
  it('adds') {}
  it('old') { expect(1).to eq(@OLD@), 'old is wrong' }
  xit('later') {}
  describe('deep') { it('fresh') { expect(1).to eq(@FRESH@), 'fresh is wrong' } }
end
""",
            "spec/b_spec.rb": "@BROKEN@\nRSpec.describe('more') { it('other') { @CRASH@ } }\n",
        },
        {"plain": "rspec"},
        {"verbose": "rspec -fd"},
        "exit! 3",
    ),
    "minitest": Project(
        {
            "t.rb": """require 'minitest/autorun'
@BROKEN@
class SumsTest < Minitest::Test
  def test_adds; end
  def test_old; assert_equal 1, @OLD@, 'old is wrong'; end
  def test_later; skip; end
  def test_fresh; raise 'fresh is wrong' if @FRESH@ != 1; end
  def test_other; @CRASH@ end
end
"""
        },
        {"plain": "ruby t.rb --seed 1"},
        {"verbose": "ruby t.rb -v --seed 1"},
        "exit! 3",
    ),
}
