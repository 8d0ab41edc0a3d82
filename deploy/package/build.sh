#!/usr/bin/env bash
# Builds dist/quire-VERSION-linux-ARCH.tar.gz and dist/quire_VERSION_ARCH.deb.
#
#   build.sh amd64|arm64
set -euo pipefail
readonly arch=$1
cd "$(dirname "$0")/../.."

# Without a release's name, the last commit's time and hash sort and identify the build.
VERSION=${VERSION:-0~$(TZ=UTC git log -1 --date=format-local:%Y%m%d%H%M%S --format=%cd.%h)}
export VERSION=${VERSION#v}

if [[ $arch != "$(go env GOHOSTARCH)" ]]; then
	declare -A triplets=([amd64]=x86_64-linux-gnu [arm64]=aarch64-linux-gnu)
	export CC=${triplets[$arch]}-gcc
	command -v "$CC" >/dev/null || test/deps/install.sh apt "gcc-${triplets[$arch]//_/-}" "libc6-dev-$arch-cross"
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
readonly name=quire-$VERSION-linux-$arch deb=$scratch/deb
mkdir -p dist
deploy/package/stage.sh "$arch" "$scratch/$name"
tar --create --gzip --owner=0 --group=0 --sort=name --directory "$scratch" --file "dist/$name.tar.gz" "$name"

install -d -m 755 "$deb" "$deb/DEBIAN"
mv "$scratch/$name" "$deb/usr"
install -D -m 644 -t "$deb/lib/systemd/system" deploy/package/quire.service deploy/package/quire-watch.service
install -D -m 644 deploy/package/quire.yaml "$deb/etc/quire/quire.yaml"
install -m 644 deploy/package/NOTICES.txt "$deb/usr/share/doc/quire/copyright"
for script in postinst prerm postrm; do
	install -m 755 deploy/package/maintainer.sh "$deb/DEBIAN/$script"
done
echo /etc/quire/quire.yaml >"$deb/DEBIAN/conffiles"

# The binary needs a C library as new as the newest of its symbols, and ONNX Runtime needs 2.28.
glibc=$({ echo 2.28 && grep -aoP 'GLIBC_\K2\.\d+' "$deb/usr/bin/quire"; } | sort -V | tail -n 1)
cat >"$deb/DEBIAN/control" <<CONTROL
Package: quire
Version: $VERSION
Architecture: $arch
Maintainer: $(git log -1 --format='%an <%ae>')
Installed-Size: $(du -sk "$deb" | cut -f 1)
Depends: libc6 (>= $glibc), libstdc++6
Recommends: libtesseract5, tesseract-ocr-eng, tesseract-ocr-osd, fonts-dejavu-core
Section: text
Priority: optional
Description: self-hosted OCR service that stays inside its memory
 Reads PDFs and images over HTTP or on the command line, and gives text,
 boxes and confidence. It carries its models, and needs no network.
CONTROL
dpkg-deb --build --root-owner-group -Zgzip "$deb" dist
