#!/usr/bin/env bash
# Runs each language's linter and type checker on every file, and fails if any of them did.
set -euo pipefail
cd "$(dirname "$0")/../.."

git rev-parse --git-dir >/dev/null # git lists the files, and without it none would be checked
test/deps/install.sh lint
PATH=$PWD/.cache/golangci/bin:$PWD/.cache/venv/bin:$PWD/.cache/node/node_modules/.bin:$PATH
# Its results name files by their full path, so a cache that two checkouts share reports on the wrong one.
export GOLANGCI_LINT_CACHE=$PWD/.cache/golangci-results
status=0

check() {
	echo "$*"
	"$@" || status=1
}

# check_files PATTERN COMMAND... runs the command on the matching files, if there are any.
check_files() {
	local files
	mapfile -t files < <(git ls-files --cached --others --exclude-standard "$1")
	shift
	((${#files[@]} == 0)) || check "$@" "${files[@]}"
}

check go vet -tags "$TAGS" ./...
check golangci-lint run
check_files '*.sh' shellcheck .ci/run
check_files '*.py' ruff check --no-cache
check_files '*.py' ruff format --no-cache --check
check_files '*.py' mypy
check_files '*.*js' eslint --config test/lint/eslint.config.mjs
tsc=(tsc --noEmit --allowJs --checkJs --strict --target es2023 --module es2022 --moduleResolution bundler --lib 'es2023,dom')
check_files '*.js' "${tsc[@]}"
check_files '*.mjs' "${tsc[@]}" --noImplicitAny false --typeRoots .cache/node/node_modules/@types --types node --skipLibCheck
exit $status
