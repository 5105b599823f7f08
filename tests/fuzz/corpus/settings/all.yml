paths: {ignore: ["vendor/**", "!a/[b-d]?/", "**/*.c"]}
instructions: [{path: "src/net/**", text: "Check every length."}, Be brief.]
env: {CI: "true"}
setup: [npm ci, ls]
build: |
  npm run build
checks: [npm test, {name: lint, run: make lint, paths: "*.c"}]
network: {allow: [packages.example.com], tunnel: []}
sandbox: {image: default}
review: {min_severity: LOW, max_comments: 15, fail_on: none, second_opinion: Yes}
budget: {usd: 0.5, tokens: 4_000_000, minutes: 30}
models: {compatible/a: {context: 32768, price: {input: 0, output: 0}, params: {max_tokens: null, reasoning: {effort: low}}}}
