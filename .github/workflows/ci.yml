name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # Ubuntu 24.04 restricts user namespaces, and some tests make one as an ordinary user.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  build:
    runs-on: ubuntu-24.04
    container: ${{ matrix.system }}
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        system: ["debian:12", "debian:13", "ubuntu:24.04"]
        compiler: [gcc, clang]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: |
          scripts/install-packages build
          apt-get install -y --no-install-recommends "$CC" libcmocka-dev
          make CC="$CC" WERROR=1 all test-unit test-corpus
        env:
          CC: ${{ matrix.compiler }}
