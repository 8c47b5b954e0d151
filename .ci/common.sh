# shellcheck shell=bash
# Shared by the project's scripts. What it prints while it installs and builds goes to standard error.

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

# Usage: need_from_conda_forge NAME PACKAGE...
# Installs the packages in .build/NAME, unless that exists.
need_from_conda_forge() {
  [[ -d $root/.build/$1 ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "Please install micromamba, to get from conda-forge: ${*:2}"
    return 1
  fi
  echo "Installing from conda-forge: ${*:2}"
  micromamba create --yes --quiet --prefix "$root/.build/$1" --override-channels --channel conda-forge "${@:2}"
} >&2

need_for_tool() {
  need g++:c++ cmake:cmake ninja-build:ninja libeigen3-dev libcli11-dev nlohmann-json3-dev
}

need_for_tests() {
  need_for_tool
  need catch2 git:git make:make libsvm-tools:svm-train libopenmpi-dev openmpi-bin:mpirun
}

# Usage: build NAME TARGET [CMAKE OPTIONS]
# Builds TARGET in .build/NAME, going on after an error so as to show them all.
build() {
  cmake -S "$root" -B "$root/.build/$1" -G Ninja --log-level=WARNING "${@:3}"
  cmake --build "$root/.build/$1" --target "$2" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}" -- -k 0
} >&2

# Usage: run_stages "ALL STAGES" [STAGE]...
# Calls stage_NAME for each named stage, or for all, and prints the seconds of each. A failure does not stop the rest.
run_stages() {
  local stages=("${@:2}") stage start status result line summary='' failed=0
  ((${#stages[@]} > 0)) || read -ra stages <<<"$1"
  for stage in "${stages[@]}"; do
    if [[ " $1 " != *" $stage "* ]]; then
      echo "There is no stage '$stage'. The stages are: $1" >&2
      exit 2
    fi
  done
  for stage in "${stages[@]}"; do
    echo "== $stage"
    start=$SECONDS
    # Not `if stage`, nor `stage ||`: either would turn off `set -e` inside it.
    set +e
    (
      set -e
      "stage_$stage"
    )
    status=$?
    set -e
    result=passed
    ((status == 0)) || result=FAILED failed=1
    printf -v line '%-12s %s %5d s\n' "$stage" "$result" $((SECONDS - start))
    printf '== %s' "$line"
    summary+=$line
  done
  printf '\n%s%-19s %5d s\n' "$summary" total "$SECONDS"
  exit "$failed"
}
