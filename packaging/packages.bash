# shellcheck shell=bash disable=SC2154  # scripts/release sets dist, stage, targets and version.
# Wraps the programs of dist/ for each way of installing.

name=mcp-readonly-sql
registry_name=${REGISTRY_NAMESPACE:-com.example}/$name

suffix_of() {
  [[ $1 != windows-* ]] || echo .exe
}

node_platform_of() {
  if [[ $1 == windows-* ]]; then echo win32; else echo "${1%-*}"; fi
}

copy_program() {
  local target=$1 folder=$2
  install -D "$dist/$name-$target$(suffix_of "$target")" "$folder/$name$(suffix_of "$target")"
}

copy_launcher() {
  local kind=$1 folder=$2
  install -D "packaging/$kind/main.mjs" "$folder/$kind/main.mjs"
  install -m 644 packaging/launch.mjs "$folder"
}

write_image() {
  local tag=localhost/$name:$version layout=$stage/image
  local buildah=(as_root buildah --storage-driver vfs --root "$stage/storage" --runroot "$stage/run")
  install_packages buildah
  # Mozilla's alone: the machine's own bundle also has whatever authorities were added to it.
  cat /usr/share/ca-certificates/mozilla/*.crt > "$dist/ca-certificates.crt"
  cp packaging/Containerfile "$dist"
  "${buildah[@]}" build --quiet --isolation chroot --platform linux/amd64 --timestamp "$SOURCE_DATE_EPOCH" \
    --label "org.opencontainers.image.version=$version" --label "io.modelcontextprotocol.server.name=$registry_name" \
    --tag "$tag" "$dist" > /dev/null
  "${buildah[@]}" push --quiet "$tag" "oci:$layout:$tag"
  as_root chown -R "$(id -u)" "$stage"

  # Docker's older image store reads this file in place of index.json.
  local manifest
  manifest=$layout/blobs/$(jq -r '.manifests[0].digest | sub(":"; "/")' "$layout/index.json")
  jq --arg tag "$tag" 'def path: "blobs/" + (.digest | sub(":"; "/"));
    [{Config: (.config | path), RepoTags: [$tag], Layers: (.layers | map(path))}]' "$manifest" > "$layout/manifest.json"
  tar --create --file "$dist/$name-oci.tar" --directory "$layout" --sort=name --mtime="@$SOURCE_DATE_EPOCH" \
    --owner=0 --group=0 --numeric-owner blobs index.json manifest.json oci-layout
}

write_npm_packages() {
  local target folder
  for target in "${targets[@]}"; do
    folder=$stage/npm/$target
    copy_program "$target" "$folder"
    cp "$dist"/{LICENSES,VERSIONS}.txt "$folder"
    jq --arg version "$version" --arg target "$target" --arg os "$(node_platform_of "$target")" '{
      name: "\(.name)-\($target)", $version, description: "The program of \(.name) for \($target)",
      license: "SEE LICENSE IN LICENSES.txt", os: [$os], cpu: [$target | sub(".*-"; "")], preferUnplugged: true
    }' packaging/npm/package.json > "$folder/package.json"
  done

  folder=$stage/npm/launcher
  copy_launcher npm "$folder"
  cp LICENSE packaging/npm/README.md "$folder"
  jq --arg version "$version" --arg mcpName "$registry_name" '. + {
    $version, $mcpName, optionalDependencies: ([{"\(.name)-\($ARGS.positional[])": $version}] | add)
  }' packaging/npm/package.json --args "${targets[@]}" > "$folder/package.json"
  npm pack --offline --loglevel=error --pack-destination "$dist" "$stage"/npm/* > /dev/null
}

write_bundle() {
  local target folder=$stage/bundle platforms=()
  install_packages zip
  copy_launcher bundle "$folder"
  cp "$dist"/{LICENSES,VERSIONS}.txt "$folder"
  for target in "${targets[@]}"; do
    copy_program "$target" "$folder/$target"
    platforms+=("$(node_platform_of "$target")")
  done
  jq --arg version "$version" '.version = $version | .compatibility.platforms = $ARGS.positional' \
    packaging/bundle/manifest.json --args "${platforms[@]}" > "$folder/manifest.json"
  find "$folder" -exec touch --date="@$SOURCE_DATE_EPOCH" {} +
  (cd "$folder" && find . -type f | sort | zip -q -X "$dist/$name.mcpb" -@)
}

write_registry_entry() {
  jq --arg name "$registry_name" --arg version "$version" \
    '{"$schema", $name, $version} + . | .packages[].version = $version' packaging/server.json > "$dist/server.json"
}
