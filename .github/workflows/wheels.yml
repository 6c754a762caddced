# Builds each system's wheel, and tests it there. pyproject.toml has cibuildwheel's settings.
name: wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - if: runner.os == 'Windows'
        id: msys2
        uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          install: mingw-w64-ucrt-x86_64-gcc mingw-w64-ucrt-x86_64-nasm
      - if: runner.os == 'Windows'
        name: Use MinGW-w64
        shell: bash
        env:
          MSYS2: ${{ steps.msys2.outputs.msys2-location }}
        run: |
          root=$(cygpath -m "$MSYS2")/ucrt64
          notices="$root/share/licenses/winpthreads/COPYING;$root/share/licenses/crt/COPYING.MinGW-w64-runtime.txt"
          echo "$root/bin" >> "$GITHUB_PATH"
          echo "TEXLOOM_RUNTIME_NOTICES=$notices" >> "$GITHUB_ENV"
      - run: pipx run "cibuildwheel>=3,<4" --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: dist/*.whl
      - name: Check every device
        shell: bash
        run: |
          python -m pip install dist/*abi3*.whl
          texloom devices
          texloom check
