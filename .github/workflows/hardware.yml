# The end-to-end tests with hardware virtualisation, which GitHub's Linux runners have.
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
    strategy:
      fail-fast: false
      matrix:
        include:
          - vmm: qemu
            target: test-e2e
          - vmm: firecracker
            target: test-firecracker
    env:
      GLOVEBOX_TEST_SANDBOX: '{"vmm": "${{ matrix.vmm }}", "accel": "kvm"}'
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Open /dev/kvm to this throwaway machine's user
        run: sudo chown "$USER" /dev/kvm

      - name: Install Firecracker
        if: matrix.vmm == 'firecracker'
        working-directory: ${{ runner.temp }}
        env:
          GH_TOKEN: ${{ github.token }}
          VERSION: v1.16.1
        run: |
          name=firecracker-$VERSION-x86_64
          gh release download "$VERSION" --repo firecracker-microvm/firecracker --pattern "$name.tgz"
          tar -xzf "$name.tgz"
          sudo install "release-$VERSION-x86_64/$name" /usr/local/bin/firecracker

      - name: Build
        run: scripts/install-packages build run test && make image

      # `accel: kvm` has no fallback, so this fails unless a guest really boots that way.
      - name: Try the walls
        run: |
          echo "sandbox: $GLOVEBOX_TEST_SANDBOX" >build/sandbox.yml
          build/glovebox check --config build/sandbox.yml

      - name: Test
        run: make ${{ matrix.target }}
