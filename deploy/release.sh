#!/bin/sh
# Builds a release into dist/VERSION: an archive for each target, a .deb for each Linux one, and SHA256SUMS.
set -eu

if ! printf '%s\n' "${1-}" | grep -Eqx 'v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?'; then
	echo "usage: $0 VERSION [OS/ARCH...], with a version such as v1.2.3 or v1.2.3-rc.1" >&2
	exit 2
fi
version=$1
shift
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

cd "$(dirname "$0")/.."
out=dist/$version
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf "$out"
mkdir -p "$out"

for target; do
	os=${target%/*} arch=${target#*/}
	echo "building $target" >&2
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -o "$stage/gateway" \
		-ldflags "-s -w -X github.com/tool-gateway/gateway/internal/cli.release=$version" ./cmd/gateway
	tar -czf "$out/tool-gateway_${version#v}_${os}_$arch.tar.gz" --owner=0 --group=0 -C "$stage" gateway
	if [ "$os" = linux ]; then
		deploy/deb/build.sh "$stage/gateway" "$version" "$arch" "$out"
	fi
done

cd "$out"
sha256sum -- tool-gateway_* >SHA256SUMS
cat SHA256SUMS
