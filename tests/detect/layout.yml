nothing:
  files: {README.md: "", examples/a/package.json: '{"scripts": {"test": "t"}}', tests/data/go.mod: "", .hidden/go.mod: ""}
  has: ["parts: none.", "image: none"]

an image among comments:
  files:
    .devcontainer/devcontainer.json: |
      { // "image": "old"
        "name": "a // b", /* "image": "older" */
        "image": "images.example.com/dev:1",
      }
  has: ["image: images.example.com/dev:1\n"]

an image that gets its tools from features:
  files: {.devcontainer.json: '{"image": "images.example.com/base", "features": {"a/node:1": {}}}'}
  has: ["image: none"]

separate projects:
  files: &separate
    web/package.json: '{"scripts": {"test": "t"}}'
    web/.nvmrc: "22"
    services/api/go.mod: ""
    services/api/a_test.go: ""
    services/api2/go.mod: ""
    README.md: ""
  has: ["parts: Go in services/api, Go in services/api2 and npm in web (node 22).", check named npm test in web.]

the parts in one folder are one project:
  files:
    meson.build: "project('a', 'c')\ntest('a', a)"
    requirements.txt: pytest
    test/test_a.py: ""
    web/package.json: '{"workspaces": ["a"]}'
    web/a/package.json: '{"scripts": {"test": "t"}}'
  has: [check named meson test., check named pytest., "projects: / /web\n"]

only the part that is touched:
  files: *separate
  changed: [services/api/a.go, README.md]
  has: ["parts: Go in services/api."]

no part is touched:
  files: *separate
  changed: [README.md]
  has: ["parts: none."]

any part may read a shared file:
  files: *separate
  changed: [shared/schema.json]
  has: ["parts: Go in services/api, Go in services/api2 and npm in web"]

shared source code selects the parts in its language:
  files: *separate
  changed: [shared/util.js, .github/workflows/ci.yml, scripts/release.go]
  has: ["parts: npm in web (node 22)."]

a formatter beside the real project:
  files: {package.json: '{"devDependencies": {"prettier": "3"}}', go.mod: "", a_test.go: ""}
  has: ["parts: Go."]

a member installs at its workspace:
  files: &workspace
    package.json: '{"workspaces": ["packages/*"], "scripts": {"test": "jest"}}'
    packages/a/package.json: '{"scripts": {"test": "t", "build": "b", "prepare": "p"}, "main": "dist/a.js"}'
    packages/b/package.json: '{"scripts": {"test": "t"}}'
    packages/c/package.json: '{"dependencies": {"b": "*"}}'
    tools/package.json: '{"scripts": {"test": "t"}}'
  changed: [packages/a/x.js]
  has: ["parts: npm and npm in packages/a.", install sees packages/b/package.json, "--workspaces --if-present prepare",
    "build: npm run build", check named npm test in packages/a.]
  lacks: [check named npm test., sees tools/]

touching the root as well tests no less:
  files: *workspace
  changed: [packages/a/x.js, package.json]
  has: [check named npm test., check named npm test in packages/a.]

prose selects nothing:
  files: *workspace
  changed: [packages/a/x.js, CHANGELOG.md, packages/b/README.md, docs/guide.md]
  has: [check named npm test in packages/a.]
  lacks: [check named npm test., packages/b.]

a member with no tests falls to the workspace's:
  files: *workspace
  changed: [packages/c/x.js]
  has: [check named npm test.]

a workspace with no tests runs its members':
  files:
    pnpm-workspace.yaml: "packages:\n  # ours\n  - 'apps/**'\n  - '!apps/old'\nother:\n  - tools\n"
    apps/x/a/package.json: '{"scripts": {"test": "t"}}'
    apps/old/package.json: '{"scripts": {"test": "t"}}'
  changed: [pnpm-lock.yaml]
  has: ["parts: pnpm and pnpm in apps/x/a.", check named pnpm test in apps/x/a.]

a Cargo workspace:
  files: &cargo {Cargo.toml: "[workspace]\nmembers = [\n  'crates/*',\n]\n", crates/a/Cargo.toml: "", crates/b/Cargo.toml: "",
    crates/b/tests/a.rs: ""}
  has: ["parts: Cargo.", "check: cargo test --workspace"]

one of its crates:
  files: *cargo
  changed: [crates/b/src/lib.rs]
  has: ["parts: Cargo and Cargo in crates/b.", install sees crates/a/Cargo.toml, "check: cargo test --no-fail-fast"]
  lacks: [--workspace]

a formatter is not prepared for a part that needs its folder:
  files:
    package.json: '{"devDependencies": {"prettier": "3"}}'
    go.mod: ""
    a_test.go: ""
    inner/go.mod: "replace example.com/a => ../"
    inner/a_test.go: ""
  changed: [inner/a.go]
  has: ["parts: Go in inner."]
