#!/usr/bin/env bash
# Writes dist/shortline_VERSION_OS_ARCH.tar.gz for each platform, and their checksums.
# usage: dist.sh VERSION OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."
version=$1
shift

out=${DIST:-dist}
mkdir -p "$out"
rm -f "$out"/shortline_*.tar.gz
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cp README.md deployments/systemd/shortline.service deployments/Caddyfile "$stage"
cp -R docs "$stage"

for platform; do
	GOOS=${platform%/*} GOARCH=${platform#*/} CGO_ENABLED=0 GOWORK=off \
		go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$stage/shortline" ./services/shortline
	tar -C "$stage" -czf "$out/shortline_${version}_${platform/\//_}.tar.gz" shortline shortline.service Caddyfile README.md docs
done
cd "$out"
if command -v sha256sum >/dev/null; then sum=(sha256sum); else sum=(shasum -a 256); fi
"${sum[@]}" shortline_*.tar.gz | tee checksums.txt
