# shellcheck shell=bash
# For php.c.

# conda-forge has no Composer, so it and PHP come from the image's distribution. The arguments are
# extensions, of which those that have no package are built in or unavailable.
install_php() {
  command -v composer >/dev/null && return
  local packages=(composer php-cli php-curl php-mbstring php-xml php-zip)
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  [ "$EUID" = 0 ] || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  for name; do
    if apt-cache show "php-$name" 2>/dev/null | grep -q .; then packages+=("php-$name"); fi
  done
  "${apt[@]}" install --no-install-recommends "${packages[@]}"
}
