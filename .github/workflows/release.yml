# A tag such as v0.2.0 builds the program and the wheel for each platform, and drafts a release with them.
# Started by hand, it builds the same files and drafts nothing.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUST: "1.95"

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: The tag has its version and its changelog entry
        if: github.ref_type == 'tag'
        run: |
          grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          grep -Fx "## ${GITHUB_REF_NAME#v}" CHANGELOG.md
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          rust-version: ${{ env.RUST }}
          arguments: --locked
          command: check

  build:
    needs: check
    strategy:
      fail-fast: false
      matrix:
        # The containers' old glibc lets the files run on older distributions.
        include:
          - {target: x86_64-unknown-linux-gnu, os: ubuntu-24.04, container: quay.io/pypa/manylinux_2_28_x86_64}
          - {target: aarch64-unknown-linux-gnu, os: ubuntu-24.04-arm, container: quay.io/pypa/manylinux_2_28_aarch64}
          - {target: x86_64-apple-darwin, os: macos-15-intel}
          - {target: aarch64-apple-darwin, os: macos-15}
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@v1
        with:
          toolchain: ${{ env.RUST }}
      - uses: actions/setup-python@v6
        if: runner.os == 'macOS'
        with:
          python-version: "3.11"
      - name: Build the program, and run its demo outside the checkout
        run: |
          cargo build --release --locked --package backburn
          mkdir dist "backburn-$TARGET"
          cp target/release/backburn LICENSE README.md CHANGELOG.md "backburn-$TARGET"
          tar -czf "dist/backburn-$TARGET.tar.gz" "backburn-$TARGET"
          tar -xzf "dist/backburn-$TARGET.tar.gz" -C "$RUNNER_TEMP"
          cd "$RUNNER_TEMP"
          "backburn-$TARGET/backburn" demo
      - name: Build the wheel, and run an example with it
        run: |
          python3.11 -m venv "$RUNNER_TEMP/env"
          PATH=$RUNNER_TEMP/env/bin:$PATH
          pip install --constraint tests/python/requirements-tools.txt maturin
          maturin build --release --locked --manifest-path crates/backburn-python/Cargo.toml --out dist
          pip install dist/*.whl
          python examples/support-agent/agent.py
      - name: Build the wheel's source archive
        if: matrix.target == 'x86_64-unknown-linux-gnu'
        run: |
          "$RUNNER_TEMP/env/bin/maturin" sdist --manifest-path crates/backburn-python/Cargo.toml --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  draft:
    needs: build
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd dist && sha256sum backburn-* > SHA256SUMS)
          awk -v heading="## ${GITHUB_REF_NAME#v}" '/^## / { inside = $0 == heading; next } inside' CHANGELOG.md > notes.md
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file notes.md dist/*
