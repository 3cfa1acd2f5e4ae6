# shellcheck shell=bash disable=SC2154  # scripts/release sets dist, targets and version.
# Says what is inside a release: VERSIONS.txt and LICENSES.txt.

# The installed packages of which a part ends up in a release: headers, the page's scripts, certificates, runtimes.
system_packages() {
  local target
  printf '%s\n' ca-certificates libboost-dev libcli11-dev libjs-chart.js libjs-marked libutfcpp-dev \
    nlohmann-json3-dev rapidjson-dev
  for target in "${targets[@]}"; do
    case $target in
      linux-x64) printf '%s\n' libc6-dev "libstdc++-$(g++ -dumpversion)-dev" ;;
      windows-x64) printf '%s\n' g++-mingw-w64-x86-64-posix mingw-w64-x86-64-dev ;;
    esac
  done
}

write_versions() {
  local packages
  mapfile -t packages < <(system_packages)
  {
    echo "mcp-readonly-sql $version, commit $(git describe --always --dirty 2> /dev/null || echo unknown)"
    printf '\nBuilt from these Debian source packages, each with the SHA-256 of its .dsc file:\n'
    grep -v '^#' packaging/sources.txt
    printf '\nTaken from these packages of Debian %s:\n' "$(< /etc/debian_version)"
    dpkg-query --show --showformat '${Package;-28} ${Version}\n' "${packages[@]}"
  } > "$dist/VERSIONS.txt"
}

append_licence() {
  printf '======== %s ========\n\n%s\n\n' "$1" "$(< "$2")" >> "$dist/LICENSES.txt"
}

write_licences() {
  local file package
  append_licence mcp-readonly-sql LICENSE
  for file in "build-release/${targets[0]}"/prefix/licences/*; do append_licence "${file##*/}" "$file"; done
  for package in $(system_packages); do append_licence "$package" "/usr/share/doc/$package/copyright"; done
  # Debian's notices give the common licences by their path alone.
  for file in /usr/share/common-licenses/*; do
    if grep -qF "$file" "$dist/LICENSES.txt" && [[ ! -L $file ]]; then append_licence "$file" "$file"; fi
  done
}
