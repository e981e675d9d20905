#!/bin/sh
# Packs a Linux binary as a .deb.
set -eu

if [ $# -ne 4 ]; then
	echo "usage: $0 BINARY VERSION ARCH DIRECTORY" >&2
	exit 2
fi
binary=$1 arch=$3 out=$4
# To dpkg, ~ is what sorts a pre-release before its release.
version=$(printf '%s' "${2#v}" | tr - '~')
here=$(dirname "$0")

umask 022
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"

install -D -m 755 "$binary" "$root/usr/bin/gateway"
install -D -m 644 -t "$root/usr/lib/systemd/system" "$here/../systemd/tool-gateway.service"
install -D -m 644 -t "$root/etc/tool-gateway" "$here/../tools/tools.yaml"
install -m 600 -t "$root/etc/tool-gateway" "$here/../systemd/gateway.env"
size=$(du -sk "$root" | cut -f1)

install -D -m 755 -t "$root/DEBIAN" "$here/postinst" "$here/prerm" "$here/postrm"
install -m 644 -t "$root/DEBIAN" "$here/conffiles"
sed "s/@VERSION@/$version/; s/@ARCH@/$arch/; s/@SIZE@/$size/" "$here/control" >"$root/DEBIAN/control"

dpkg-deb --root-owner-group --build "$root" "$out" >&2
