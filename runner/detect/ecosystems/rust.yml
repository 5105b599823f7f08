# Cargo.

languages: rs c h
tests_members: true
manifest: {find: Cargo.toml}
members:
  use: "{{workspace}}"
  match: ['(?m)^members *= *\[([^\]]*)', '["''](?:\./)?([\w*][\w.*/-]*)["'']']
  as: /{{it}}
members_are_parts: true

vars:
  cargo_toml: {read: Cargo.toml}
  workspace: {use: "{{cargo_toml}}", match: '(?m)^(\[workspace\](?:\n(?!\[).*+)*+)'}
  scope_option: {if: "{{workspace}}", use: --workspace}
  # Cargo refuses a package whose targets are missing, so a copy gets an empty library instead.
  enter_copy: |
    copy=$(mktemp -d) && folder=$(realpath --relative-to={{root}} .)
    cp -r {{root}}/. "$copy" && cd "$copy/$folder"
    find "$copy" -name Cargo.toml | while read -r file; do
      awk '/^\[/ { skip = /^\[\[(bin|test|bench|example)\]\]/ } !skip && !/^default-run/' "$file" >"$file.new"
      mv "$file.new" "$file" && mkdir -p "${file%/*}/src" && touch "${file%/*}/src/lib.rs"
    done

tools:
  rust:
    - {read: [rust-toolchain.toml, rust-toolchain], up: true, match: '(?m)^(?:channel *= *["''])?(1\.\d+(?:\.\d+)?)'}
    - {use: "{{pinned_tools}}", match: '(?m)^rust +(1\.\d+(?:\.\d+)?)'}
    - {use: "{{cargo_toml}}", match: '(?m)^rust-version *= *["''](1[\d.]+)', as: ">={{it}}"}
    - "*"

x-files: &files [Cargo.toml, Cargo.lock, "**/.cargo/config", "**/.cargo/config.toml"]

# `cargo fetch` builds nothing, but its settings can name a compiler or a helper for credentials. The
# fixed crate is for a change that adds the first dependency.
download:
  run:
    - "{{enter_copy}}"
    - find "$copy" -path '*/.cargo/config*' -exec sed -i -E '/credential|rustc|git-fetch-with-cli/d' {} +
    - export RUSTC=rustc RUSTC_WRAPPER= RUSTC_WORKSPACE_WRAPPER=
    - cargo fetch
    - |
      [ -n "$(ls "${CARGO_HOME:-$HOME/.cargo}/registry/cache" 2>/dev/null)" ] ||
        (cd "$(mktemp -d)" && cargo init -q --vcs none --name probe && echo 'cfg-if = "1"' >>Cargo.toml &&
          CARGO_NET_RETRY=0 cargo fetch) || true
  files: *files
install:
  run:
    - "{{enter_copy}}"
    - cargo fetch --target "$(rustc -vV | sed -n 's/^host. //p')"
    - rm -rf "$copy"
  files: *files
# Debug information is a good part of the time to compile.
env: [CARGO_PROFILE_DEV_DEBUG=0, CARGO_PROFILE_TEST_DEBUG=0]
build: {unless: "{{workspace}}", use: cargo test --no-run}
check:
  name: cargo test
  run: cargo test {{scope_option?}} --no-fail-fast
one_test: cargo test NAME

ecosystems:
  - name: Cargo
