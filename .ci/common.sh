# shellcheck shell=bash
# Shared by examples/run, tests/run and .ci/run. All that it prints goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cores=$(getconf _NPROCESSORS_ONLN)

# Usage: need PACKAGE[:COMMAND]...
# Installs the Debian packages that are missing. On other systems it names the missing commands, and leaves the
# libraries for CMake to name.
need() {
  local entry missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    for entry in "$@"; do
      [[ $entry != *:* ]] || command -v "${entry#*:}" >/dev/null || missing+=("${entry#*:}")
    done
    ((${#missing[@]} == 0)) && return
    echo "Please install ${missing[*]}. In Debian's names, this script needs: ${*%%:*}"
    return 1
  fi
  for entry in "${@%%:*}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$entry" 2>/dev/null) == installed ]] || missing+=("$entry")
  done
  ((${#missing[@]} == 0)) && return
  echo "Installing Debian packages: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq </dev/null
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null
} >&2

need_for_tool() {
  need g++:c++ cmake:cmake ninja-build:ninja libeigen3-dev libcli11-dev nlohmann-json3-dev
}

need_for_tests() {
  need_for_tool
  need catch2 git:git make:make libsvm-tools:svm-train
}

# Usage: build NAME TARGET [CMAKE OPTIONS]
# Builds TARGET in .build/NAME, going on after an error so as to show them all.
build() {
  cmake -S "$root" -B "$root/.build/$1" -G Ninja --log-level=WARNING "${@:3}"
  cmake --build "$root/.build/$1" --target "$2" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}" -- -k 0
} >&2
