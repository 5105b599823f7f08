# shellcheck shell=bash
# Functions for every ecosystem. A step gets only those that it calls, without their comments.

# Only the hosts that answer matter.
visit_urls() {
  for url; do curl -gsSL -m 120 -o /dev/null "$url" || true; done
}

# Goes to this folder's place in a copy of the checkout, whose root is $1.
enter_copy() {
  copy=$(mktemp -d) && folder=$(realpath --relative-to="$1" .)
  cp -r "$1/." "$copy" && cd "$copy/$folder" || exit
  trap 'rm -rf "$copy"' EXIT
}
