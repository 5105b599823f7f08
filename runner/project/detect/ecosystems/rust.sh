# shellcheck shell=bash
# For rust.c.

# Cargo refuses a package whose targets are missing, so each one in the copy gets an empty library.
stub_targets() {
  find "${copy:?}" -name Cargo.toml | while read -r file; do
    awk '/^\[/ { skip = /^\[\[(bin|test|bench|example)\]\]/ } !skip && !/^default-run/' "$file" >"$file.new"
    mv "$file.new" "$file" && mkdir -p "${file%/*}/src" && touch "${file%/*}/src/lib.rs"
  done
}

# `cargo fetch` builds nothing, but its settings can name a compiler or a helper for credentials.
# The fixed crate is for a change that adds the first dependency.
fetch_crates_safely() {
  find "${copy:?}" -path '*/.cargo/config*' -exec sed -i -E '/credential|rustc|git-fetch-with-cli/d' {} +
  export RUSTC=rustc RUSTC_WRAPPER='' RUSTC_WORKSPACE_WRAPPER=''
  cargo fetch
  [ -n "$(ls "${CARGO_HOME:-$HOME/.cargo}/registry/cache" 2>/dev/null)" ] ||
    (cd "$(mktemp -d)" && cargo init -q --vcs none --name probe && echo 'cfg-if = "1"' >>Cargo.toml &&
      CARGO_NET_RETRY=0 cargo fetch) || true
}
