# shellcheck shell=bash
# What the scripts share: installing Debian's packages, and building. Source it from the project's folder.

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

has_command() {
  command -v "$1" > /dev/null
}

is_debian() {
  grep -qs "^$1\." /etc/debian_version
}

# Installs those of the named packages that are missing.
install_packages() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! has_command apt-get; then
    echo "This script installs with apt. Elsewhere, install the likes of these and run cmake: ${missing[*]}" >&2
    return 1
  fi
  echo "Installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Only the server's programs are needed, so Debian is told not to create and start a cluster of its own.
install_postgresql() (
  [[ -z ${PG_BIN:-} ]] || return 0
  compgen -G '/usr/lib/postgresql/*/bin/initdb' > /dev/null && return 0
  local setting=/etc/postgresql-common/createcluster.d/mcp-readonly-sql.conf
  as_root mkdir -p "${setting%/*}"
  # shellcheck disable=SC2064  # The variable is gone by the time the trap runs.
  trap "as_root rm -f $setting" EXIT
  echo 'create_main_cluster = false' | as_root tee "$setting" > /dev/null
  install_packages postgresql
)

# Debian 12 has only the grammar of PostgreSQL 15.
install_parser() {
  if is_debian 12; then packaging/build-libraries parser; else install_packages libpg-query-dev libprotobuf-c-dev; fi
}

install_program_needs() {
  install_packages g++ ccache cmake ninja-build jq libboost-dev libcli11-dev \
    libcurl4-openssl-dev libfmt-dev libjs-chart.js libjs-marked libpq-dev libpqxx-dev \
    libspdlog-dev libssl-dev libstemmer-dev libutf8proc-dev libutfcpp-dev libyaml-cpp-dev \
    nlohmann-json3-dev pkgconf rapidjson-dev
  install_parser
  install_postgresql
}

# Debian starts one of its own, which nobody asked for.
install_pooler() {
  local package=$1 program=$2
  [[ -x /usr/sbin/$program ]] && return 0
  install_packages "$package"
  as_root invoke-rc.d "$package" stop
  as_root update-rc.d "$package" disable
}

# For the C++ tests.
install_suite_needs() {
  if is_debian 12; then install_packages catch2; else install_packages libcatch2-dev; fi
  install_packages libcpp-httplib-dev locales openssl
  install_pooler pgbouncer pgbouncer
  install_pooler pgpool2 pgpool
}

install_node() {
  has_command node || install_packages nodejs npm
  # Debian's npm would replace a Node.js that came from elsewhere, but those bring an npm of their own.
  has_command npm || install_packages npm
}

# The packages of tests/clients, unless they are there and no older than their list.
install_node_packages() (
  install_node
  cd tests/clients || return
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --no-audit --no-fund
)

# Where configure and build work.
build_folder=build

# shellcheck disable=SC2034  # The scripts that source this use it.
sanitizer_flags="-O1 -g1 -fno-omit-frame-pointer -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"

configure() {
  CMAKE_GENERATOR=Ninja cmake -S . -B "$build_folder" --log-level=WARNING "$@"
}

# Every script that uses build/ configures it so, since a change of flags would compile everything again.
# Warnings are errors, and archives are linked, only with the compilers and libraries that are known to allow it.
configure_release() {
  local is_known=OFF
  if [[ -z ${CXX:-} ]] && (is_debian 12 || is_debian 13); then is_known=ON; fi
  configure -DWARNINGS_AS_ERRORS=$is_known -DLINK_ARCHIVES="${LINK_ARCHIVES:-$is_known}" "$@"
}

build() {
  cmake --build "$build_folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@"
}

# The program alone, which needs none of the tests' packages.
build_program() {
  if [[ -e $build_folder/CMakeCache.txt ]]; then configure_release; else configure_release -DBUILD_TESTING=OFF; fi
  build --target mcp-readonly-sql
}

# Runs the C++ tests of the folders that match a pattern, side by side.
run_suite() {
  ctest --test-dir "$build_folder" --parallel "${CTEST_PARALLEL_LEVEL:-$(nproc)}" --output-on-failure \
    --no-tests=error --tests-regex "$1"
}

heading() {
  printf '\n== %s\n' "$1"
}
