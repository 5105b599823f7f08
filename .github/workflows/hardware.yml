# The sandbox's tests with hardware virtualisation, which GitHub's x86-64 runners have, and on arm64.
name: Hardware

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: hardware-${{ github.ref }}
  cancel-in-progress: true

jobs:
  kvm:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - name: Open /dev/kvm to this throwaway machine's user
        run: sudo chown "$USER" /dev/kvm

      - name: Install Firecracker
        working-directory: ${{ runner.temp }}
        env:
          GH_TOKEN: ${{ github.token }}
          VERSION: v1.16.1
          SHA256: 382a02a869e4d6d5cb14c40577f9545e8458021ea8b0b2d3fc10ec14d9c242e6
        run: |
          name=firecracker-$VERSION-x86_64
          gh release download "$VERSION" --repo firecracker-microvm/firecracker --pattern "$name.tgz"
          echo "$SHA256  $name.tgz" | sha256sum --check --strict
          tar -xzf "$name.tgz"
          sudo install "release-$VERSION-x86_64/$name" /usr/local/bin/firecracker

      - name: Build
        run: scripts/install-packages build run test && make image

      # `accel: kvm` has no fallback, so this fails unless a guest really boots that way.
      - name: Check that KVM works
        run: |
          echo "sandbox: {accel: kvm}" >build/sandbox.yml
          build/glovebox check --config build/sandbox.yml

      # The gate's tests make a network namespace as an ordinary user.
      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - name: Test both VMMs
        run: make test-kvm

  # These runners have no KVM, so their guests are emulated.
  arm64:
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - run: make test
