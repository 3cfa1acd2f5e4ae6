# Builds and tests the program for Linux, Windows and macOS. For a tag such as v0.1.0, it then drafts a release.
# It passes actionlint, but has never been run.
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
  linux:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      # The tests of the image and the static program make namespaces and roots of their own.
      options: --init --privileged
    env:
      LANG: C.UTF-8
    steps:
      - run: apt-get update && apt-get install --yes ca-certificates git
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: .ci/run
      - name: Build dist/, with the Windows program, and test each file
        run: scripts/matrix linux-x64 image npm bundle windows-x64
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/

  windows:
    needs: linux
    runs-on: windows-2022
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Test against the runner's PostgreSQL
        working-directory: tests/clients
        run: |
          npm ci --no-audit --no-fund
          PG_BIN=$PGBIN node --test release/system.mjs

  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build on Homebrew's libraries
        run: |
          brew install boost cli11 fmt libpg_query libpq libpqxx llvm ninja nlohmann-json openssl@3 postgresql@17 \
            protobuf-c rapidjson snowball spdlog utf8cpp utf8proc yaml-cpp curl
          npm install --prefix build/page --no-audit --no-fund chart.js@3.9.1 marked@4.2.3
          cp build/page/node_modules/marked/marked.min.js build/page/marked.umd.min.js
          brew=$(brew --prefix)
          cmake -S . -B build -G Ninja -DBUILD_TESTING=OFF -DCMAKE_CXX_COMPILER="$brew/opt/llvm/bin/clang++" \
            -DCMAKE_PREFIX_PATH="$brew/opt/curl;$brew/opt/libpq;$brew/opt/openssl@3;$brew" \
            -DCHART_JS="$PWD/build/page/node_modules/chart.js/dist/chart.min.js" \
            -DMARKED_JS="$PWD/build/page/marked.umd.min.js"
          cmake --build build
          cp build/mcp-readonly-sql mcp-readonly-sql-macos-arm64
      - name: Test
        run: |
          export SERVER=$PWD/mcp-readonly-sql-macos-arm64
          "$SERVER" query --demo "SELECT count(*) FROM orders"
          cd tests/clients
          npm ci --no-audit --no-fund
          PG_BIN=$(brew --prefix postgresql@17)/bin node --test release/system.mjs
      - uses: actions/upload-artifact@v4
        with:
          name: macos
          path: mcp-readonly-sql-macos-arm64

  draft:
    if: github.ref_type == 'tag'
    needs: [linux, windows, macos]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum mcp-readonly-sql-macos-arm64 >> SHA256SUMS
          gh release create "$GITHUB_REF_NAME" ./* --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes
