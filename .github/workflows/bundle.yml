# Publishes the bundle that the action downloads, in a pre-release named after the code that it was
# built from. Each week it rebuilds those of main and the newest versions, for security updates.
name: Bundle

on:
  push:
    branches: [main]
  workflow_call:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  choose:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      builds: ${{ steps.choose.outputs.builds }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: choose
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          refs=$GITHUB_SHA
          if [ "$GITHUB_EVENT_NAME" = schedule ]; then
            refs+=" $(git for-each-ref --count=5 --sort=-version:refname --format='%(refname)' 'refs/tags/v*')"
          fi
          for ref in $refs; do
            git checkout --quiet --detach "$ref"
            [ -e mk/bundle.mk ] || continue
            tag=bundle-$(scripts/source-id)
            # A push that changes no code keeps its bundles.
            if [ "$GITHUB_EVENT_NAME" = push ] &&
              [ "$(gh release view "$tag" --json assets --jq '[.assets[].name | select(endswith(".sha256"))] | length')" = 2 ]; then
              continue
            fi
            jq -n --arg tag "$tag" --arg commit "$(git rev-parse HEAD)" '{$tag, $commit}'
          done | jq -rs '"builds=\(unique_by(.tag) | tojson)"' >>"$GITHUB_OUTPUT"

  # Packages run their install scripts here, so this job has no token that can write.
  build:
    needs: choose
    if: needs.choose.outputs.builds != '[]'
    runs-on: ${{ matrix.runner }}
    container: debian:12
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        build: ${{ fromJSON(needs.choose.outputs.builds) }}
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ matrix.build.commit }}
          persist-credentials: false
      - name: Build it from today's packages
        env:
          DEBIAN_FRONTEND: noninteractive
        run: |
          apt-get update && apt-get upgrade -y
          scripts/install-packages build
          make bundle
      - name: Check the archive's sandbox
        run: |
          tar -C "$RUNNER_TEMP" -xf build/glovebox-*.tar.gz
          GLOVEBOX_CACHE=$RUNNER_TEMP/cache "$RUNNER_TEMP/glovebox/bin/glovebox" check
          cp build/bundle/glovebox/share/glovebox/manifest.json "build/glovebox-$(uname -m).manifest.json"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.build.tag }}-${{ matrix.runner }}
          path: |
            build/glovebox-*.tar.gz
            build/glovebox-*.sha256
            build/glovebox-*.manifest.json
          compression-level: 0
          retention-days: 1

  # One architecture's failure does not hold back the other's update.
  publish:
    needs: [choose, build]
    if: ${{ !cancelled() && needs.choose.result == 'success' && needs.build.result != 'skipped' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    strategy:
      fail-fast: false
      matrix:
        build: ${{ fromJSON(needs.choose.outputs.builds) }}
    concurrency: ${{ matrix.build.tag }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: ${{ matrix.build.tag }}-*
          merge-multiple: true
      - shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TAG: ${{ matrix.build.tag }}
          COMMIT: ${{ matrix.build.commit }}
        run: |
          sha256sum --check --strict ./*.sha256
          gh release view "$TAG" >/dev/null 2>&1 ||
            gh release create "$TAG" --prerelease --target "$COMMIT" --title "$TAG" \
              --notes "The action downloads these. They were built from the code of $COMMIT."
          # The checksums go last, so that they never name an archive that is not there yet.
          gh release upload "$TAG" --clobber ./*.tar.gz ./*.manifest.json
          gh release upload "$TAG" --clobber ./*.sha256
          # Of each architecture's archives, the one before this stays for jobs that are downloading it.
          gh release view "$TAG" --json assets --jq '[.assets[].name | select(endswith(".tar.gz"))]
            | group_by(split("-")[-1]) | .[] | sort | .[:-2][]' |
            xargs -r -n 1 gh release delete-asset --yes "$TAG"
