#!/bin/sh
# Builds a release archive for each platform, and their checksums.
set -eu

usage() {
  echo "usage: [PLATFORMS='linux/amd64 ...'] $0 VERSION [OUT]" >&2
  echo "VERSION is letters, digits and . _ + -, such as v1.2.0. OUT defaults to dist." >&2
  exit 2
}
[ $# -le 2 ] || usage
version=${1:-}
case $version in '' | -* | *[!A-Za-z0-9._+-]*) usage ;; esac

root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
mkdir -p -- "${2:-$root/dist}"
out=$(CDPATH='' cd -- "${2:-$root/dist}" && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
trap 'exit 130' INT TERM

for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
  os=${platform%/*} arch=${platform#*/}
  name=testbot_${version}_${os}_$arch
  echo "Building $name" >&2
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go -C "$root" build -trimpath \
    -ldflags "-s -w -X main.version=$version" -o "$stage/$name/testbot" ./cmd/testbot
  cp -R "$root/README.md" "$root/CHANGELOG.md" "$root/docs" "$stage/$name"
  for example in "$root"/examples "$root"/examples/*-agent; do
    to=$stage/$name/${example#"$root"/}
    mkdir -p "$to"
    # What an install or a run has left in the folder stays out.
    find "$example" -maxdepth 1 -type f ! -name '.*' ! -name '*.env' ! -name '*.db' -exec cp {} "$to" \;
  done
  tar -C "$stage" -czf "$stage/$name.tar.gz" "$name"
done

# Nothing reaches OUT unless every platform was built.
cd "$stage"
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >checksums.txt
mv -- *.tar.gz checksums.txt "$out"
echo "The archives and checksums.txt are in $out" >&2
