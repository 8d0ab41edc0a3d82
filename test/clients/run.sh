#!/usr/bin/env bash
# Holds a server to its OpenAPI document: run.sh [python] [typescript] [schemathesis]
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly here=$PWD/test/clients scan=$PWD/docs/web-page.png
PATH=$PWD/.cache/clients-venv/bin:$PWD/.cache/node/node_modules/.bin:$PATH
scratch=$(mktemp -d)
export QUIRE_TOKEN=a-token

mkdir -p .cache/pdfium
ln -s "$PWD/.cache/pdfium" "$scratch/cache"
touch "$scratch/log"
bin/quire serve --server.listen 127.0.0.1:0 --server.tokens "$QUIRE_TOKEN" --data.dir "$scratch" \
	--runtime.library .cache/runtime/libonnxruntime.so --models.dir .cache/models --ocr.quality fast 2>"$scratch/log" &
server=$!
trap 'kill $server; wait $server; rm -rf "$scratch"' EXIT
until address=$(grep -oP 'listening address=\K\S+' "$scratch/log"); do
	kill -0 $server
	sleep 0.1
done
export QUIRE_SERVER=http://$address
cd "$scratch"

generate() {
	JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 openapi-generator-cli generate --input-spec "$QUIRE_SERVER/openapi.json" \
		--global-property apiDocs=false,apiTests=false,modelDocs=false,modelTests=false "$@" >generator.log
}

checks=("$@")
((${#checks[@]})) || checks=(python typescript schemathesis)
for check in "${checks[@]}"; do
	case $check in
	python)
		generate --generator-name python --package-name quire_client --output python
		PYTHONPATH=python python "$here/client.py" "$scan"
		;;
	typescript)
		generate --generator-name typescript-fetch --output typescript/quire
		cp "$here/client.ts" typescript
		tsc --strict --target es2022 --module nodenext --lib es2023,dom --outDir built typescript/client.ts
		node built/client.js "$scan"
		;;
	schemathesis)
		schemathesis --config-file "$here/schemathesis.toml" run "$QUIRE_SERVER/openapi.json" \
			--header "Authorization: Bearer $QUIRE_TOKEN" --seed 1 --max-examples "${EXAMPLES:-25}" \
			--checks not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,response_schema_conformance
		;;
	*) exit 2 ;;
	esac
	echo "$check passed"
done
