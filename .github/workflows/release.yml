# A tag such as v0.1.0 drafts a release with one package for each system and architecture, and
# publishes its bundles.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Compare the tag with the version
        run: grep -F "GLOVEBOX_VERSION \"${GITHUB_REF_NAME#v}\"" base/version.h
      # Ubuntu 24.04 restricts user namespaces, and some tests make one as an ordinary user.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  package:
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.system }}
    timeout-minutes: 20
    strategy:
      matrix:
        system: ["debian:12", "debian:13", "ubuntu:24.04"]
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Build, install and start the package
        env:
          SYSTEM: ${{ matrix.system }}
          DEB_MAINTAINER: ${{ github.repository_owner }} <${{ github.repository_owner }}@users.noreply.github.com>
          DEBIAN_FRONTEND: noninteractive
        run: |
          scripts/install-packages build
          make deb
          apt-get install -y --no-install-recommends ./build/glovebox_*.deb
          glovebox version
          mkdir dist
          name=glovebox_${GITHUB_REF_NAME#v}_$(echo "$SYSTEM" | tr -d :)_$(dpkg --print-architecture)
          mv build/glovebox_*.deb "dist/$name.deb"
      - uses: actions/upload-artifact@v7
        with:
          name: package-${{ strategy.job-index }}
          path: dist/

  bundle:
    needs: test
    uses: ./.github/workflows/bundle.yml
    permissions:
      contents: write

  draft:
    needs: [test, package, bundle]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: package-*
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.deb >SHA256SUMS
          # A copy of the bundles here would miss their weekly rebuilds.
          bundles=$GITHUB_SERVER_URL/$GH_REPO/releases/tag/bundle-$(scripts/source-id)
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes \
            --notes "This version's bundles, for any Linux: $bundles" ./*.deb SHA256SUMS
