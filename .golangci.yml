version: "2"

run:
  timeout: 10m
  build-tags: [soak, model]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocognit
    - intrange
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # What is written is closed and checked by hand; a deferred Close only tidies up.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'

formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    gofumpt:
      module-path: quire
    goimports:
      local-prefixes: [quire]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
