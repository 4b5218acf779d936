# shellcheck shell=bash
# Finds or installs the outside programs that the checks need.

# shellcheck source=scripts/lib/steps.sh
source scripts/lib/steps.sh

tools=${PILCROW_TOOLS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/pilcrow/tools}

# need PROGRAM...: puts each on PATH, or ends the step as skipped.
need() {
  local program
  for program; do
    usable "$program" || from_conda_forge "$program" || from_debian "$program" ||
      skip "$program is missing or too old, and cannot be installed here"
  done
}

usable() {
  command -v "$1" >/dev/null || return
  case $1 in
    node) node -e 'const [a, b] = process.versions.node.split("."); process.exitCode = +(a * 1000 + +b < 22013)' ;;
    nvim) nvim --clean --headless -c 'if has("nvim-0.11") | quit | else | cquit | endif' ;;
  esac
}

# conda_prefix PACKAGE[=VERSION]: sets `prefix` to where it is installed, after installing it if need be. Each package
# gets a prefix of its own, since they disagree about what they need: code-server brings its own Node.
conda_prefix() {
  prefix=$tools/${1/=/-}
  [[ ! -e $prefix/installed ]] || return 0
  command -v micromamba >/dev/null || return
  echo "installing $1 in $prefix" >&2
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$1" >&2 || return
  touch "$prefix/installed"
}

from_conda_forge() {
  local package prefix
  case $1 in
    actionlint) package=actionlint=1.7 ;;
    bwrap) package=bubblewrap ;;
    code-server) package=code-server=4.114 ;;
    hx) package=helix=25.07 ;;
    lua-language-server) package=lua-language-server=3.17 ;;
    node) package=nodejs=22 ;;
    nvim) package=nvim=0.12 ;;
    rg) package=ripgrep ;;
    stylua) package=stylua=2.5 ;;
    curl | git | pytest | shellcheck | tmux) package=$1 ;;
    *) return 1 ;;
  esac
  conda_prefix "$package" || return
  # A prefix also holds its package's dependencies, so it goes first only to hide a version that is too old.
  if command -v "$1" >/dev/null; then PATH=$prefix/bin:$PATH; else PATH=$PATH:$prefix/bin; fi
  usable "$1"
}

from_debian() {
  local package
  case $1 in
    chromium) package=chromium ;;
    ps) package=procps ;;
    script) package=bsdutils ;;
    *) return 1 ;;
  esac
  ((EUID == 0)) && command -v apt-get >/dev/null || return
  echo "installing $package with apt-get" >&2
  apt-get update -qq >&2 &&
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes "$package" >/dev/null &&
    usable "$1"
}

# need_packages FOLDER...: installs what each folder's npm lockfile names, unless that is already there.
need_packages() {
  local folder
  need node npm
  for folder; do
    cmp -s "$folder/package-lock.json" "$folder/node_modules/.installed" && continue
    (cd "$folder" && npm ci --ignore-scripts --no-audit --no-fund --loglevel error >&2)
    cp "$folder/package-lock.json" "$folder/node_modules/.installed"
  done
}

target_folder() {
  cargo metadata --no-deps --format-version 1 | sed 's/.*"target_directory":"\([^"]*\)".*/\1/'
}

# need_server: sets PILCROW_BIN to a debug build of the checkout, unless it is set.
need_server() {
  [[ -z ${PILCROW_BIN:-} ]] || return 0
  need cargo
  # Built as for the tests: a plain build gives the dependencies other features, and so compiles them again.
  cargo build --locked --test it
  PILCROW_BIN=$(target_folder)/debug/pilcrow
  export PILCROW_BIN
}
