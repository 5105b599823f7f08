# shellcheck shell=bash
# For python.c.

# A wheel is only unpacked, never built.
fetch_wheel() {
  python3 -m pip download --only-binary=:all: --no-deps --retries 1 "$@"
}

quick_uv() {
  [ -d /usr/local/lib/uv ] && env ${PIP_INDEX_URL:+UV_DEFAULT_INDEX="$PIP_INDEX_URL"} \
    UV_INDEX_STRATEGY=unsafe-best-match UV_HTTP_TIMEOUT=600 /usr/local/lib/uv/bin/uv --no-config "$@"
}

# uv is many times as fast as pip, but reads none of pip's settings. So where those say more than
# an index in a variable, pip does the work, as it does whatever uv refuses.
make_venv() {
  { compgen -e PIP_ || true; cat /etc/pip.conf ~/.pip/pip.conf ~/.config/pip/pip.conf; } 2>/dev/null |
    grep -qvE '^(PIP_(CERT|INDEX_URL|BREAK_SYSTEM_PACKAGES|ROOT_USER_ACTION|DISABLE_PIP_VERSION_CHECK)|cert\b.*|\[.*|)$' || [ -d /usr/local/lib/uv ] ||
    python3 -m pip install -q --only-binary=:all: --retries 1 --target /usr/local/lib/uv uv || true
  # Before Python 3.12 an environment also has Python's own setuptools, which some projects import.
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))' &&
    quick_uv venv -q --seed --python "$(command -v python3)" "$1" && return
  python3 -m venv --clear "$1"
}

pip_install() {
  quick_uv pip install --compile-bytecode "$@" || python -m pip install "$@"
}

# Fetches what a build in `setup` will ask for, into uv's cache or else a folder of wheels.
fetch_for_build() {
  local target
  target=$(mktemp -d)
  quick_uv pip install -q --target "$target" "$@" ||
    python -m pip wheel -q --wheel-dir /usr/local/lib/wheels "$@" || true
  rm -rf "$target"
}

# `setup` may be refused the index, so it first tries what `install` has fetched.
pip_install_fetched() {
  local pip=(python -m pip install --find-links /usr/local/lib/wheels)
  if [ -d /usr/local/lib/uv ]; then
    quick_uv pip install --offline --compile-bytecode "$@" && return
  else
    "${pip[@]}" --no-index "$@" && return
  fi
  "${pip[@]}" "$@"
}

# What points into the checkout waits for `setup`.
drop_local_requirements() {
  find "${copy:?}" -name '*.txt' -exec sed -i -E '/^(-e +)?(\.|file:)/d' {} +
}

# Without --frozen, uv first brings the lock file up to date with the manifests.
uv_sync() {
  UV_PROJECT_ENVIRONMENT=$1 UV_PYTHON_DOWNLOADS=never UV_HTTP_TIMEOUT=600 \
    uv sync --python python3 --inexact --all-packages "${@:2}"
}

uv_sync_fetched() {
  uv_sync "$@" --offline || uv_sync "$@"
}

uv_fetch_for_build() {
  local target
  target=$(mktemp -d)
  uv pip install -q --python "$1" --target "$target" "${@:2}" || true
  rm -rf "$target"
}

# uv builds a project to learn its dynamic fields, which needs the sources. So the copy has none.
drop_dynamic_fields() {
  find "${copy:?}" -name pyproject.toml -exec sed -i -E -z \
    -e 's/\ndynamic *= *\[[^]]*["'\'']version["'\''][^]]*\]/\nversion = "0"/' \
    -e 's/\ndynamic *= *\[[^]]*\]//' {} +
}

# The tests can still run on what is locked, but the step fails: that is not what was asked for.
uv_sync_stale() {
  uv_sync_fetched "$@" --frozen
  echo "uv could not install what pyproject.toml asks for; uv.lock may be stale" >&2
  return 1
}
