npm with a lock file:
  files:
    package.json: '{"scripts": {"test": "jest", "prepare": "x"}, "devDependencies": {"jest": "^29"}}'
    package-lock.json: |
      {"packages": {"a": {"resolved": "https://packages.example.com/a.tgz", "funding": {"url": "https://donate.example.com/"}},
        "b": {"resolved": "https://packages.example.com/b.tgz"}, "c": {"resolved": "git+https://git.example.com/c.git#1"}}}
    patches/a.patch: ""
    index.js: ""
  has: ["parts: npm.", "install: use_own_headers\n", "install: npm_ci_or_install\n", "install sees package-lock.json", "install sees patches/a.patch",
    "setup: npm run prepare", "check: npm test -- --verbose\n", "one test: npx jest", "jest@latest",
    "visit_urls https://packages.example.com/a.tgz https://git.example.com/c.git\n"]
  lacks: [index.js, donate, b.tgz, download sees, "download: npm_ci", "download: npm install"]

only the registries of .npmrc reach the download:
  files:
    package.json: '{"dependencies": {"@ours/a": "1", "b": "1", "$(id)": "1"}}'
    .npmrc: "git=./run-me\n@ours:registry=https://packages.example.com/npm/\n"
  has: [" @ours:registry=https://packages.example.com/npm/ >.npmrc", "@ours/a@latest", " b@latest"]
  lacks: [run-me, download sees, $(id), "check:"]

no dependencies:
  files: {package.json: '{"scripts": {"test": "node --test"}}'}
  has: ["check: npm test"]
  lacks: ["install:"]

linting and watching are left out:
  files:
    package.json: |
      {"scripts": {"pretest": "npm run lint && tsc", "test": "xo && mocha --bail --watch 'a b' && prettier -c .",
        "posttest": "npm audit"}}
  has: ["sh -c 'tsc && mocha '\\''a b'\\'' --reporter=spec'\n"]

a test script that only lints:
  files: {package.json: '{"scripts": {"test": "eslint .", "test:unit": "ava"}}'}
  has: ["check: npm run test:unit"]

the placeholder of npm init:
  files: {package.json: '{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}'}
  has: ["parts: npm."]
  lacks: ["check:"]

tests that import the build:
  files:
    package.json: '{"scripts": {"build": "tsc", "test": "ava"}}'
    test/a.js: import a from '../dist/a.js'
  has: ["build: npm run build"]

tests that import the sources:
  files:
    package.json: '{"scripts": {"build": "tsc", "test": "ava"}}'
    test/a.js: import a from '../src/a.js'
  has: ["check: npm test"]
  lacks: ["build:"]

pnpm by its lock file:
  files: {package.json: '{"scripts": {"test": "vitest"}}', pnpm-lock.yaml: "lockfileVersion: '6.0'\n"}
  has: ["parts: pnpm.", "pnpm@8\n", "install sees pnpm-lock.yaml", "check: pnpm run test --reporter=verbose"]

pnpm by packageManager:
  files: {package.json: '{"packageManager": "pnpm@9.1.2+sha512.ab", "scripts": {"test": "vitest dev"}}'}
  has: ["pnpm@9.1.2\n", "sh -c 'vitest run --reporter=verbose'"]

classic Yarn:
  files:
    package.json: '{"scripts": {"test": "jest"}}'
    yarn.lock: "a@1:\n  resolved \"https://packages.example.com/a.tgz#12\"\n"
  has: ["parts: Yarn.", "yarn@1\n", --pure-lockfile, "https://packages.example.com/a.tgz\n"]

modern Yarn:
  files:
    package.json: '{"packageManager": "yarn@4.5.0", "scripts": {"test": "jest"}}'
    yarn.lock: "__metadata:\n  version: 8\n"
    .yarn/plugins/a.cjs: ""
  has: ["@yarnpkg/cli-dist@4.5.0", --no-immutable, install sees .yarn/plugins/a.cjs]
  lacks: [download sees]

a script that ends with another command gets no option:
  files: {package.json: '{"scripts": {"test": "jest && node more.js"}}'}
  has: ["check: npm test\n"]

Bun:
  files:
    package.json: '{"packageManager": "bun@1.2.3", "dependencies": {"a": "1"}}'
    bun.lock: '{"packages": {"a": ["a@1.0.0", "https://packages.example.com/a.tgz", {}, "sha"],},}'
    bunfig.toml: "preload = ['./run-me']"
    a.test.ts: ""
  has: ["parts: Bun (bun 1.2.3).", "install: bun install", install sees bun.lock, install sees bunfig.toml,
    visit_urls https://packages.example.com/a.tgz, "check: bun test --reporter=junit"]
  lacks: [download sees, "download: bun", npm install]

Bun by its lock file:
  files: {package.json: '{"scripts": {"test": "vitest"}}', bun.lock: "{}"}
  has: ["parts: Bun.", "check: bun run test --reporter=verbose"]

the Node of the job that tests:
  files:
    package.json: '{"scripts": {"test": "t"}}'
    .github/workflows/a-release.yml: "jobs: {a: {steps: [with: {node-version: 26}, run: npm test]}}"
    .github/workflows/b.yml: "jobs: {a: {steps: [with: {node-version: 24}, run: npm run docs]}}"
    .github/workflows/c.yml: "jobs: {a: {steps: [with: {node-version: 20}, run: npm test]}}"
  has: ["parts: npm (node 20)."]
