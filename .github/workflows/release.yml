# Builds the program and the Python wheel for each platform, and the R source package, and runs each on the example.
# A tag such as v0.1.0 also attaches them to a draft release. Nothing is sent to a package index.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2022, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      PROGRAM: target/release/electio${{ matrix.suffix }}
      NAME: electio-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build and run the program
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable build --release --locked -p electio-cli
          "$PROGRAM" estimate examples/commute.toml
      - name: Pack it
        run: |
          mkdir dist "$NAME"
          cp -r "$PROGRAM" README.md LICENSE-APACHE LICENSE-MIT docs examples "$NAME"
          tar -czf "dist/$NAME.tar.gz" "$NAME"
      # On Linux this runs in a manylinux container, so the wheel works with the old glibc of a cluster.
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2014"
          args: --release --out wheels
      - name: Install and run the wheel
        run: |
          python -m pip install wheels/*.whl
          electio search examples/commute-search.toml --models 20 --out "$RUNNER_TEMP/search"
          python -c "import electio, pandas; print(electio.estimate('examples/commute.toml', pandas.read_csv('examples/commute.csv')).bic)"
          cp wheels/*.whl dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist

  r:
    runs-on: ubuntu-24.04
    env:
      # Building the vignette compiles the package, and installing it then reuses that.
      CARGO_TARGET_DIR: ${{ github.workspace }}/target
    steps:
      - uses: actions/checkout@v4
      - name: Build the source package
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends r-base-dev r-cran-generics r-cran-knitr r-cran-markdown
          rustup toolchain install stable --profile minimal
          mkdir dist && cd dist
          R CMD build ../r
      - name: Install and run it
        run: |
          R CMD INSTALL --library="$RUNNER_TEMP" dist/electio_*.tar.gz
          R_LIBS="$RUNNER_TEMP" Rscript -e 'electio::estimate("examples/commute.toml", read.csv("examples/commute.csv"))'
      - uses: actions/upload-artifact@v4
        with:
          name: r
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: [build, source, r]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
