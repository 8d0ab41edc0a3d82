#!/usr/bin/env bash
# A pre-consume script for paperless-ngx: it replaces a PDF with Quire's searchable copy.
# On any error the document stays as it was, and paperless reads it by itself.
#
#   QUIRE_URL      the server (default http://127.0.0.1:8776)
#   QUIRE_TOKEN    one of its tokens, if it has any
#   QUIRE_LANG     the documents' language (default: the server's)
#   QUIRE_TIMEOUT  seconds for one try, and for which a busy server is retried (default 900)
set -u

# paperless drops a document whose script fails, so the status is always 0.
leave() {
	echo "quire: document left as it is: $1" >&2
	exit 0
}

document=${DOCUMENT_WORKING_PATH:-}
[[ -f $document ]] || leave "DOCUMENT_WORKING_PATH is not a file"
# paperless has settled the document's type by now, so an image cannot become a PDF.
head -c 1024 "$document" | grep -qa '%PDF-' || leave "it is not a PDF"

# Beside the document, so that the move at the end is atomic.
scratch=$(mktemp -d "$(dirname "$document")/.quire.XXXXXX") || leave "its folder is not writable"
trap 'rm -rf "$scratch"' EXIT

# The name stays out of curl's form syntax, and the token out of the list of processes.
ln -s "$(realpath "$document")" "$scratch/upload.pdf"
echo "${QUIRE_TOKEN:+Authorization: Bearer $QUIRE_TOKEN}" >"$scratch/authorization"
timeout=${QUIRE_TIMEOUT:-900}

status=$(cd "$scratch" && curl --silent --show-error --max-time "$timeout" --retry 5 --retry-max-time "$timeout" \
	--header @authorization --form file=@upload.pdf --form format=pdf --form-string "lang=${QUIRE_LANG:-}" \
	--dump-header headers --output reply --write-out '%{http_code}' \
	"${QUIRE_URL:-http://127.0.0.1:8776}/v1/ocr") || leave "no whole reply came"

[[ $status == 200 ]] || leave "status $status: $(head -c 300 "$scratch/reply")"
[[ $(head -c 5 "$scratch/reply") == '%PDF-' ]] || leave "the reply is not a PDF"
if grep -qiE '^X-OCR-(Unread|Degraded)-Pages:' "$scratch/headers"; then
	leave "some of its pages could not be read"
fi
# The copy lacks whatever the repair could not save, and paperless would keep nothing else.
if grep -qi '^X-OCR-Repaired:' "$scratch/headers"; then
	leave "it is damaged"
fi

chmod --reference="$document" "$scratch/reply"
mv "$scratch/reply" "$document" || leave "it could not be replaced"
echo "quire: text layer added"
