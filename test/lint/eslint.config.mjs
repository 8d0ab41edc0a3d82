import { createRequire } from "node:module";

// The packages live under .cache, where `go build ./...` does not look.
const require = createRequire(new URL("../../.cache/node/", import.meta.url));

export default [
  require("@eslint/js").configs.recommended,
  { languageOptions: { globals: require("globals").browser } },
  { files: ["**/*.mjs"], languageOptions: { globals: require("globals").node } },
];
