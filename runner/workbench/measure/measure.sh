# shellcheck shell=sh
# Runs in a VM, for measure.c. start_X runs in the check's own shell, before the check. finish_X runs
# afterwards, and leaves a report in $lines/report, or fails and says why. It exits with 3 to ask for
# a separate run, before which $lines/separate is made.
#
# $lines/paths lists the files to measure. The hooks append "PATH<tab>LINE<tab>COUNT" to $lines/hits.
: "${lines:?}"

needs_separate_run() { [ -e "$lines/separate" ] || exit 3; }

# A process that has not handed over its counts leaves a file `lost*`.
hits_to_lcov() {
  [ ! -e "$lines/declined" ] || needs_separate_run
  for lost in "$lines"/lost*; do
    [ ! -e "$lost" ] || { echo "a process was killed, or its counts could not be read" && exit 1; }
  done
  [ ! -e "$lines/hits" ] || LC_ALL=C sort -u "$lines/hits" |
    awk -F '\t' '$1 != path { print "SF:" (path = $1) } { print "DA:" $2 "," $3 }' >"$lines/report"
}

# Unlike a variable, a .pth file also reaches a child that is given an empty environment.
start_python() {
  set -- "${VIRTUAL_ENV:-/usr/local/lib/venv}"*/lib/python3*/site-packages
  [ -d "$1" ] || { set -- "$(python3 -m site --user-site)" && mkdir -p "$1"; }
  for site; do
    echo "import sys; f = open('$lines/measure.py', 'rb'); sys.version_info < (3, 8) or" \
      "exec(f.read(), {'__name__': 'hook', '__file__': f.name}); f.close()" >"$site/0-glovebox.pth"
  done
}

finish_python() {
  [ ! -e "$lines/python" ] || "$(head -n 1 "$lines/python")" -IS "$lines/measure.py" || exit 1
  hits_to_lcov
}

start_node() { export NODE_OPTIONS="--require=$lines/measure.cjs${NODE_OPTIONS:+ $NODE_OPTIONS}"; }

finish_node() { hits_to_lcov; }

go_tests_match() { grep -rqE --include='*_test.go' --exclude-dir=vendor "$1" .; }

# Only the changed packages are instrumented, and those must be compiled anyway. Naming a module's
# only package would compile it twice. GOFLAGS would also reach the programs that tests build.
start_go() {
  [ -e "$lines/separate" ] || ! go_tests_match 'CoverMode\(' || return 0
  covered=
  [ -z "$(find . -name testdata -prune -o -path './*/*.go' -print -quit)" ] ||
    covered=$(sed -n "s|^$PWD\(.*\)/[^/]*\$|.\1|p" "$lines/paths" | sort -u | paste -sd,)
  # shellcheck disable=SC2317,SC2329
  go() {
    [ "$1" != test ] ||
      { shift && set -- test -coverprofile="$lines/profile" ${covered:+"-coverpkg=$covered"} "$@"; }
    command go "$@"
  }
}

# A program that the tests build is not measured, so a file with no count may still have run.
finish_go() {
  [ -e "$lines/profile" ] || needs_separate_run
  if go_tests_match '"os/exec"|gexec\.Build|testscript'; then
    awk -F : 'NR == FNR { if (!/ 0$/) ran[$1]; next } $1 in ran' "$lines/profile" "$lines/profile"
  else
    cat "$lines/profile"
  fi >"$lines/report"
}

# GCC reads a file `specs` from LIBRARY_PATH, whatever the build's own flags are. Only what is
# compiled again is instrumented. A Makefile may not know which sources include a header.
start_native() {
  { gcc -dumpspecs && printf '*self_spec:\n+ --coverage -fprofile-abs-path -O0 -w\n\n'; } >"$lines/specs"
  export LIBRARY_PATH="$lines${LIBRARY_PATH:+:$LIBRARY_PATH}" CCACHE_DISABLE=1
  xargs -d '\n' touch -c <"$lines/paths"
  [ ! -d _build ] || return 0
  ! grep -q '\.h[hpx]*$' "$lines/paths" ||
    find . \( -name '*.c' -o -name '*.cc' -o -name '*.cpp' -o -name '*.cxx' \) -exec touch {} +
  ! grep -qs '^all *:' GNUmakefile makefile Makefile || make -k -j"$(nproc)" all >/dev/null 2>&1
}

finish_native() {
  command -v gcov >/dev/null || return 0
  needs_separate_run
  find . -name '*.gcda' -exec gcov --stdout {} + 2>/dev/null | awk -F : -v OFS='\t' '
    $3 == "Source" && $2 == 0 { path = substr($0, index($0, ":Source:") + 8); next }
    $1 ~ /^ *([0-9]+\*?|#####|=====)$/ { print path, $2 + 0, ($1 + 0 > 0) }' |
    grep -Ff "$lines/paths" >"$lines/hits"
  hits_to_lcov
}

# The formats change with LLVM's version, so only the toolchain's own programs will do.
find_llvm() { llvm=$(rustc --print target-libdir)/../bin && [ -x "$llvm/llvm-cov" ]; }

# The wrapper leaves the dependencies as they were built.
start_rust() {
  printf '#!/bin/sh\nexec "$@" -Cinstrument-coverage\n' >"$lines/rustc" && chmod +x "$lines/rustc"
  export RUSTC_WORKSPACE_WRAPPER="$lines/rustc" LLVM_PROFILE_FILE="$lines/%m.profraw"
  export RUSTDOCFLAGS="${RUSTDOCFLAGS:-} -Cinstrument-coverage"
}

# A doctest's program is not kept, nor is the generic code in it. So a file that has one is left out.
finish_rust() {
  find_llvm || return 0
  needs_separate_run
  set --
  while read -r path; do
    grep -q '^ *//[/!] *```' "$path" || set -- "$@" "$path"
  done <"$lines/paths"
  [ $# -gt 0 ] || return 0
  target=$(dirname "$(cargo locate-project --workspace --message-format plain)")/target
  "$llvm/llvm-profdata" merge -o "$lines/counts" "$lines"/*.profraw || exit 1
  objects=$(find "${CARGO_TARGET_DIR:-$target}/debug/deps" -type f -newer "$lines/separate" \
    \( -perm -u+x -printf ' -object=%p' -o -name '*.rlib' -exec "$llvm/llvm-ar" x --output="$lines" {} \; \))
  # shellcheck disable=SC2046,SC2086
  "$llvm/llvm-cov" export -format=lcov -instr-profile="$lines/counts" ${objects# -object=} \
    $(find "$lines" -name '*.o' -printf ' -object=%p') "$@" >"$lines/report"
}

start_java() { :; }

# Only a project that has JaCoCo. With several modules, each one's report misses the others' tests.
finish_java() {
  [ "$(find . -path '*/src/test' -prune -print | wc -l)" = 1 ] || return 0
  set -- target/site/jacoco/jacoco.xml build/reports/jacoco/test/jacocoTestReport.xml
  [ -e "$1" ] || [ ! -e target/jacoco.exec ] || mvn -o -B -q jacoco:report || exit 1
  for report; do [ ! -e "$report" ] || cp "$report" "$lines/report"; done
}
