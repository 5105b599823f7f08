dependents are tested, and what they need is built in order:
  files: &chain
    package.json: '{"workspaces": ["*"], "scripts": {"build": "production"}}'
    app/package.json: '{"dependencies": {"mid": "*"}, "scripts": {"test": "t", "build": "production"}}'
    mid/package.json: '{"name": "mid", "main": "dist/a.js", "dependencies": {"zero": "*"}, "scripts": {"build": "b"}}'
    other/package.json: '{"name": "other", "main": "dist/a.js", "scripts": {"test": "t", "build": "b"}}'
    zero/package.json: '{"name": "zero", "exports": {".": "./lib/a.js"}, "scripts": {"test": "t", "build": "b"}}'
  changed: [zero/a.ts]
  has: ["built: zero mid\n", check named npm test in zero., check named npm test in app.]
  lacks: [in other]

what a member needs is built and not tested:
  files: *chain
  changed: [app/a.ts]
  has: ["built: zero mid\n", check named npm test in app.]
  lacks: [check named npm test in zero.]

a circle of dependencies:
  files:
    pnpm-workspace.yaml: "packages: [a, b]"
    a/package.json: '{"name": "a", "dependencies": {"x": "workspace:b@*"}, "scripts": {"test": "t"}}'
    b/package.json: '{"name": "b", "devDependencies": {"a": "workspace:*"}, "scripts": {"test": "t"}}'
  changed: [b/a.js]
  has: [check named pnpm test in a., check named pnpm test in b.]

the root's production build does not run:
  files:
    package.json: '{"workspaces": ["a"], "scripts": {"build": "production", "test": "vitest"}}'
    a/package.json: '{"main": "src/a.js"}'
    a/src/a.js: ""
  changed: [a/src/a.js]
  has: ["built:\n", "check: npm test"]
  lacks: [run build]

the root builds members that cannot build themselves:
  files:
    package.json: '{"workspaces": ["a"], "scripts": {"build": "tsc -b", "test": "vitest"}}'
    a/package.json: '{"main": "dist/a.js"}'
  has: ["build: npm run build"]
  lacks: ["check: npm run build"]

a root that runs every member's tests:
  files:
    package.json: '{"workspaces": ["a"], "scripts": {"test": "turbo test"}}'
    a/package.json: '{"scripts": {"test": "t"}}'
  changed: [a/a.js, package.json]
  has: ["parts: npm.", check named npm test.]

a lock file concerns the members too:
  files:
    package.json: '{"workspaces": ["a"], "scripts": {"test": "jest"}}'
    yarn.lock: ""
    a/package.json: '{"scripts": {"test": "t"}}'
  changed: [yarn.lock]
  has: [check named yarn test., check named yarn test in a.]

uv:
  files:
    pyproject.toml: "[tool.uv.workspace]\nmembers = ['libs/*']\n"
    libs/a/pyproject.toml: "[project]\nname = 'Our_A'\n"
    libs/b/pyproject.toml: "[project]\ndependencies = ['our-a>=1']\n[dependency-groups]\ntest = ['pytest']\n"
    libs/b/test_b.py: ""
    libs/c/pyproject.toml: "[dependency-groups]\ndev = ['pytest']\n"
    libs/c/test_c.py: ""
  changed: [libs/a/a.py]
  has: [check named pytest in libs/b., "setup: uv_sync_fetched /usr/local/lib/venv --group test\n"]
  lacks: [in libs/c, check named pytest.]

Cargo:
  files:
    Cargo.toml: "[workspace]\nmembers = ['a', 'b', 'c', 'test_suite']\ndependencies.x = {package = 'a', path = 'a'}\n"
    a/Cargo.toml: "package.name = 'a'"
    a/src/lib.rs: "/// ```"
    b/Cargo.toml: "[target.'cfg(unix)'.dependencies]\nx.workspace = true\n"
    b/src/lib.rs: "#[test]"
    c/Cargo.toml: ""
    c/tests/a.rs: ""
    test_suite/tests/a.rs: ""
    test_suite/Cargo.toml: "[dev-dependencies]\nb = {path = '../b'}\n"
  changed: [a/src/lib.rs]
  has: [check named cargo test in b., check named cargo test in test_suite.]
  lacks: [in c., --workspace]

a crate with no tests that depends on the change is only built:
  files:
    Cargo.toml: "[workspace]"
    a/Cargo.toml: ""
    a/src/lib.rs: "#[cfg(test)]"
    b/Cargo.toml: "dependencies.a.path = '../a'"
  changed: [a/src/lib.rs]
  has: ["built: a b\n", check named cargo test in a.]
  lacks: [check named cargo test in b., --workspace]

Go:
  files:
    go.work: "go 1.22\nuse (\n\t./a\n\t./b // ours\n\t./c\n)\n"
    a/go.mod: module example.com/a
    b/go.mod: module example.com/b
    b/b_test.go: "import (\n\t\"example.com/a/inner\"\n)\n"
    c/go.mod: module example.com/c
    c/c_test.go: ""
    d/go.mod: "module example.com/d\nreplace example.com/b => ../b\n"
    d/d_test.go: ""
  changed: [a/inner/a.go]
  has: [check named go test in b., check named go test in d.]
  lacks: [in c]

Maven:
  files: &maven
    pom.xml: <project><modules><module>a</module><module>b</module><module>c</module></modules></project>
    a/pom.xml: <project><artifactId>a</artifactId></project>
    b/pom.xml: <project><dependencies><dependency><artifactId>a</artifactId></dependency></dependencies></project>
    c/pom.xml: <project/>
  changed: [a/src/main/java/A.java]
  has: ["test-compile --also-make --projects 'a,b'\n", "--fail-at-end test --also-make --projects 'a,b'\n"]

Maven's root as well:
  files: *maven
  changed: [a/src/main/java/A.java, pom.xml]
  has: ["--fail-at-end test\n"]

Maven with modules in a profile:
  files:
    <<: *maven
    c/pom.xml: <project><profiles><profile><modules><module>d</module></modules></profile></profiles></project>
  changed: [a/src/main/java/A.java]
  has: ["--fail-at-end test\n"]

a file in the place of a workspace's folder concerns its members:
  files:
    web/package.json: '{"workspaces": ["a"], "scripts": {"test": "jest"}}'
    web/a/package.json: '{"name": "a", "scripts": {"test": "jest"}}'
  changed: [web]
  has: [check named npm test in web., check named npm test in web/a.]
