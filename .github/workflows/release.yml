name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    strategy:
      matrix:
        # Linux builds run in Debian 12, whose C library is older than the runner's.
        include:
          - { platform: linux-x64, runner: ubuntu-24.04, container: "rust:1.95-bookworm" }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, container: "rust:1.95-bookworm" }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the crate's version
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - if: runner.os == 'macOS'
        run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - run: scripts/release
      - name: Install the archive, and run the demo
        run: INSTALL_DIR=installed sh install.sh dist && installed/pilcrow demo --yes
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/pilcrow-*
          if-no-files-found: error

  publish:
    needs: [test, build]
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
      - run: scripts/release --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Update the Homebrew tap, if there is one
        if: vars.HOMEBREW_TAP != ''
        env:
          GH_TOKEN: ${{ secrets.HOMEBREW_TAP_TOKEN }}
          TAP: ${{ vars.HOMEBREW_TAP }}
        run: |
          file="repos/$TAP/contents/Formula/pilcrow.rb"
          fields=(-f message="pilcrow $GITHUB_REF_NAME" -f content="$(base64 -w 0 dist/pilcrow.rb)")
          if old=$(gh api "$file" --jq .sha); then fields+=(-f sha="$old"); fi
          gh api --method PUT "$file" "${fields[@]}"
