# shellcheck shell=bash
# For javascript.c.

# A manifest's own scripts need the sources, so they are hidden until this step ends.
hide_scripts() {
  manifests=$(mktemp)
  find . -name node_modules -prune -o -name package.json -print0 | tar -cf "$manifests" --null -T -
  trap 'tar -xf "$manifests"' EXIT
  tar -tf "$manifests" | while read -r file; do
    if text=$(jq 'del(.scripts)' "$file"); then printf '%s\n' "$text" >"$file"; fi
  done
}

# To compile an addon, node-gyp would download Node's headers from a host that is not a registry.
use_own_headers() {
  local prefix
  prefix=$(realpath -m "$(command -v node)/../..")
  [ ! -e "$prefix/include/node/common.gypi" ] || export npm_config_nodedir=${npm_config_nodedir:-$prefix}
}

# `npm install` gets past a stale lock file, but a dependency's script would only fail again.
npm_ci_or_install() {
  local log
  log=$(mktemp)
  (set -o pipefail && npm ci --no-audit --no-fund 2>&1 | tee "$log") && return
  ! grep -qE '^npm (error|ERR!) command failed' "$log" && npm install --no-audit --no-fund --no-save
}

# Downloads a package, and runs nothing of it.
fetch_package() {
  npm pack --silent --ignore-scripts "$@"
}
