#!/bin/sh
# Installs a released pilcrow binary: sh install.sh [RELEASE]
#
#   RELEASE      the address or folder that holds the release's files; a published copy of this script has its own
#   INSTALL_DIR  where to install; by default $PREFIX/bin (/usr/local/bin) if it is writable, or else ~/.local/bin
#   BIN_NAME     the name to install under; by default pilcrow
set -eu

# scripts/release fills this in.
published=''

fail() {
  printf 'install.sh: %s\n' "$*" >&2
  exit 1
}

platform() {
  case $(uname -s) in
    Linux) system=linux ;;
    Darwin) system=darwin ;;
    *) fail "pilcrow runs on Linux and macOS, not on $(uname -s). On Windows, use WSL." ;;
  esac
  case $(uname -m) in
    x86_64 | amd64) processor=x64 ;;
    aarch64 | arm64) processor=arm64 ;;
    *) fail "there is no release for $(uname -m). Build pilcrow with cargo instead." ;;
  esac
  # Under Rosetta, uname names the emulated processor.
  if [ "$system" = darwin ] && [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then processor=arm64; fi
  echo "$system-$processor"
}

fetch() {
  case $release in
    # What comes before an @ is not the host.
    http://*@*) fail "$release is not an https address, so its checksums would prove nothing." ;;
    https://* | http://127.0.0.1:* | http://localhost:*)
      command -v curl >/dev/null || fail "curl is needed to download pilcrow."
      curl --fail --silent --show-error --location --proto-redir =https --connect-timeout 30 --speed-time 30 \
        --max-filesize 256M --output "$work/$1" "$release/$1"
      ;;
    *://*) fail "$release is not an https address, so its checksums would prove nothing." ;;
    *) cp -- "$release/$1" "$work/$1" ;;
  esac || fail "cannot get $release/$1"
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

default_folder() {
  shared=${PREFIX:-/usr/local}/bin
  if [ -d "$shared" ] && [ -w "$shared" ]; then printf '%s\n' "$shared"; else printf '%s\n' "$HOME/.local/bin"; fi
}

main() {
  release=${1:-$published}
  case $#:$release in
    [01]:[!-]*) release=${release%/} ;;
    *) fail "usage: sh install.sh RELEASE, the address or folder of a release. INSTALL_DIR and BIN_NAME are optional." ;;
  esac
  name=${BIN_NAME:-pilcrow}
  case $name in */*) fail "BIN_NAME is a name, not a path. Set INSTALL_DIR for the folder." ;; esac
  archive=pilcrow-$(platform).tar.gz

  folder=${INSTALL_DIR:-$(default_folder)}
  case $folder in /*) ;; *) folder=$PWD/$folder ;; esac
  folder=${folder%/}
  [ ! -d "$folder/$name" ] || fail "$folder/$name is a folder."
  # Beside its destination, the binary can be tried where /tmp forbids that, and takes its place in one step.
  work=$(mkdir -p "$folder" && mktemp -d "$folder/.pilcrow.XXXXXX") ||
    fail "cannot write to $folder. Set INSTALL_DIR to another folder."
  trap 'rm -rf "$work"' EXIT
  trap 'exit 130' HUP INT TERM

  fetch SHA256SUMS
  expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$work/SHA256SUMS")
  [ -n "$expected" ] || fail "this release has no $archive. Build pilcrow with cargo instead."
  fetch "$archive"
  [ "$(sha256 <"$work/$archive")" = "$expected" ] || fail "$archive does not match its checksum. Nothing was installed."
  (cd "$work" && tar -xzof "$archive" pilcrow/pilcrow)
  chmod 755 "$work/pilcrow/pilcrow"
  version=$("$work/pilcrow/pilcrow" --version) || fail "the binary does not run here. Build pilcrow with cargo instead."
  mv -f "$work/pilcrow/pilcrow" "$folder/$name"

  printf 'Installed %s as %s\n' "$version" "$folder/$name"
  case :$PATH: in
    *:"$folder":* | *:"$folder/":*) printf 'Try it: %s demo\n' "$name" ;;
    *) printf 'Add %s to your PATH, then try: %s demo\n' "$folder" "$name" ;;
  esac
}

# On the last line, so that half a download runs nothing.
main "$@"
