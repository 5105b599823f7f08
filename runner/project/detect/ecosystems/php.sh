# shellcheck shell=bash
# For php.c.

# conda-forge has no Composer, so it and PHP come from the image's distribution. The arguments are
# extensions, of which those that have no package are built in or unavailable.
install_php() {
  command -v composer >/dev/null && return
  local packages=(composer php-cli php-curl php-mbstring php-xml php-zip)
  sudo apt-get update -qq
  for name; do
    if apt-cache show "php-$name" 2>/dev/null | grep -q .; then packages+=("php-$name"); fi
  done
  sudo DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}"
}
