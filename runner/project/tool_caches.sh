# shellcheck shell=sh
# Runs in the checkout after the default branch's build and a check. It prints the folders that the
# baseline keeps, and first removes from them whatever could make a later run pass unearned.

keep() {
  for folder; do
    [ ! -e "$folder" ] || printf '%s\n' "$folder"
  done
}

# A Go test's cached result ignores the programs that the test starts.
[ ! -d ~/.cache/go-build ] || date +%s%N >~/.cache/go-build/testexpire.txt

# So does a Gradle test's, and the files that it reads.
if [ -d ~/.gradle/caches ]; then
  mkdir -p ~/.gradle/init.d
  echo 'allprojects { tasks.withType(Test).configureEach { outputs.cacheIf { false } } }' \
    >~/.gradle/init.d/glovebox.gradle
  keep ~/.gradle/caches ~/.gradle/wrapper ~/.gradle/init.d/glovebox.gradle
fi

# What `mvn install` put there is the project's own product.
[ ! -d ~/.m2/repository ] ||
  find ~/.m2/repository -name maven-metadata-local.xml -printf '%h\0' | xargs -0 rm -rf

# Cargo compares times, and never removes a program or a generated file that is no longer made. So
# only the dependencies' products and the compiler's own incremental state stay, and they become
# older than any checkout.
keep_cargo_profile() {
  find . -name target -prune -o -name Cargo.toml -exec sed -En "s/^ *name *= *[\"']([-_[:alnum:]]+).*/\1/p" {} + |
    while read -r name; do
      rm -rf "$1/.fingerprint/$name"-???????????????? "$1/build/$name"-????????????????
    done
  find "$1" -type f -newermt 1999-01-02 -exec touch -d 1999-01-01 {} + &&
    keep "$1/.fingerprint" "$1/build" "$1/deps" "$1/incremental"
}
! command -v cargo >/dev/null ||
  find "$PWD" -maxdepth 6 -name node_modules -prune -o -path '*/target/*/.fingerprint' -printf '%h\n' |
  while read -r profile; do keep_cargo_profile "$profile"; done

keep ~/.cache/ccache ~/.cache/go-build ~/go/pkg/mod ~/.cargo/registry ~/.cargo/git ~/.m2/repository \
  ~/.cache/pip ~/.cache/uv ~/.npm/_cacache /tmp/node-compile-cache
