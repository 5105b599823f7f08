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

# Downloads a package, and runs nothing of it.
fetch_package() {
  npm pack --silent --ignore-scripts "$@"
}
