#!/usr/bin/env bash
# Lays out all that Quire needs to run without a network, for the packages and the image.
#
#   stage.sh ARCH PREFIX
#
# bin/quire must be built for this machine: it fetches and checks the runtime and the models.
# VERSION names the build, CC is the C compiler for ARCH, and MODELS is a folder of models
# to use instead of the hub.
set -euo pipefail
readonly arch=$1 prefix=$2
cd "$(dirname "$0")/../.."

readonly downloads=.cache/package/$arch models=$prefix/share/quire/models docs=$prefix/share/doc/quire
mkdir -p "$prefix/bin" "$prefix/lib/quire" "$models" "$docs"
export CGO_ENABLED=1 CGO_CFLAGS=${CGO_CFLAGS:--O1} GOARCH=$arch

for model in tiny_det tiny_rec small_rec; do
	if [[ -n ${MODELS:-} && -d $MODELS/PP-OCRv6_${model}_onnx ]]; then
		cp -rL "$MODELS/PP-OCRv6_${model}_onnx" "$models"
	fi
done
bin/quire setup models --models.dir "$models"

# Setup names the copy that it has checked, which may be one that it found elsewhere.
library=$(bin/quire setup runtime --arch "$arch" --data.dir "$downloads" | sed -n 's/^ONNX Runtime: //p')
cp "$library" "$prefix/lib/quire/libonnxruntime.so"

go build -ldflags "-s -w ${VERSION:+-X quire/internal/cli.version=$VERSION}" -o "$prefix/bin/quire" ./cmd/quire

cp -r README.md LICENSE docs configs "$docs"
notice() {
	printf '\n\n======== %s ========\n\n' "$1"
	cat "$2"
}
{
	cat deploy/package/NOTICES.txt
	notice "ONNX Runtime" "$(dirname "$library")/LICENSE"
	notice "ONNX Runtime's own third parties" "$(dirname "$library")/ThirdPartyNotices.txt"
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/quire | sort -u |
		while read -r module dir; do
			find "$dir" -maxdepth 2 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | sort |
				while read -r file; do notice "$module: ${file#"$dir"/}" "$file"; done
		done
} >"$docs/THIRD-PARTY-NOTICES.txt"
chmod -R u=rwX,go=rX "$prefix"
