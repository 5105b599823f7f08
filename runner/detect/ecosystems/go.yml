# Go. Each module is a part.

languages: go c h
manifest: {find: go.mod}

vars:
  module: {read: go.mod}
  has_dependencies: {use: "{{module}}", match: '(?m)^require\b', unless: {find: vendor/modules.txt}}

tools:
  go:
    - {read: .go-version, up: true, match: '^(?:go)?(1\.\d+(?:\.\d+)?)'}
    - {use: "{{pinned_tools}}", match: '(?m)^go(?:lang)? +(1\.\d+(?:\.\d+)?)'}
    - {use: "{{module}}", match: '(?m)^go +(1\.\d+(?:\.\d+)?)', as: ">={{it}}"}
    - "*"

# All modules' files, because a `replace` may point to any of them.
x-files: &files [go.mod, go.sum, go.work, go.work.sum]

# Go runs no code to download. The fixed module is for a change that adds the first dependency, or
# one that the checksum database must confirm.
download:
  run:
    - export GOTOOLCHAIN=local
    - (cd "$(mktemp -d)" && timeout 300 go mod download golang.org/x/sync@v0.1.0) || true
    - {if: "{{has_dependencies}}", use: go mod download}
  files: *files
install:
  run:
    - {if: "{{has_dependencies}}", use: go mod download}
    # Compiling these is most of the time that a small module's first test takes.
    - (cd / && go build testing/...)
  files: {if: "{{has_dependencies}}", all: *files}
env: [GOTOOLCHAIN=local]
check:
  name: go test
  run: {if: {find: "**/*_test.go"}, use: go test -v -vet=off ./...}
one_test: go test ./PACKAGE -run '^NAME$'

ecosystems:
  - name: Go
