paths: {ignore: ["build/**"], generated: "*.gen.txt", include: vendor/patched.c}
instructions:
  - Be brief.
  - {path: "src/**", text: Check every length.}
env: {CI: "true"}
user: runner
install:
  - {run: "mkdir -p deps && cp deps.list deps/", files: deps.list}
setup: [echo one, "echo two\necho three"]
build: echo built
checks:
  - {name: Passing, run: sh suite.sh "line 1" "line 2"}
  - {name: Broken, run: sh suite.sh "line 1" "!BUG-first", paths: "*.txt"}
  - {name: Old, run: sh suite.sh "line 1" "absent", timeout_minutes: 5}
network: {allow: packages.example.com}
sandbox: {image: default}
review: {min_severity: low, max_comments: 10, fail_on: critical, fail_on_partial: true, second_opinion: true, concurrency: 1, max_turns: 30, skip: {labels: wip}}
github: {check_run: true, resolve_threads: true}
budget: {usd: 1.50, tokens: 2000000, minutes: 20}
models:
  compatible/local: {context: 32000, max_output: 2000, price: {input: 1, output: 2}, params: {temperature: 0}}
