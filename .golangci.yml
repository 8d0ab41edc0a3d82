version: "2"

run:
  timeout: 10m
  build-tags: [soak, model]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - intrange
    - lll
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
    depguard:
      rules:
        # Each folder is denied those above it in docs/architecture.md. That also keeps app/config to app and cli.
        app-imports-point-down:
          files: ['**/internal/app/**', '!$test']
          deny: [&cli {pkg: quire/internal/cli}]
        api-imports-point-down:
          files: ['**/internal/api/**', '!$test']
          deny: [*cli, &app {pkg: quire/internal/app}]
        jobs-imports-point-down:
          files: ['**/internal/jobs/**', '!$test']
          deny: [*cli, *app, &api {pkg: quire/internal/api}]
        task-imports-point-down:
          files: ['**/internal/task/**', '!$test']
          deny: [*cli, *app, *api, &jobs {pkg: quire/internal/jobs}]
        format-imports-point-down:
          files: ['**/internal/format/**', '!$test']
          deny: [*cli, *app, *api, *jobs, &task {pkg: quire/internal/task}]
        structure-imports-point-down:
          files: ['**/internal/structure/**', '!$test']
          deny: [*cli, *app, *api, *jobs, *task, &format {pkg: quire/internal/format}]
        pipeline-imports-point-down:
          files: ['**/internal/pipeline/**', '!$test']
          deny: [*cli, *app, *api, *jobs, *task, *format, &structure {pkg: quire/internal/structure}]
        engine-imports-point-down:
          files: ['**/internal/engine/**', '!$test']
          deny: [*cli, *app, *api, *jobs, *task, *format, *structure, &pipeline {pkg: quire/internal/pipeline}]
        llm-imports-point-down:
          files: ['**/internal/llm/**', '!$test']
          deny: [*cli, *app, *api, *jobs, *task, *format, *structure, *pipeline, &engine {pkg: quire/internal/engine}]
        raster-imports-point-down:
          files: ['**/internal/raster/**', '!$test']
          deny: [*cli, *app, *api, *jobs, *task, *format, *structure, *pipeline, *engine, &llm {pkg: quire/internal/llm}]
        resource-imports-point-down:
          files: ['**/internal/resource/**', '!$test']
          deny: [*cli, *app, *api, *jobs, *task, *format, *structure, *pipeline, *engine, *llm, &raster {pkg: quire/internal/raster}]
        document-imports-point-down:
          files: ['**/internal/document/**', '!$test']
          deny: [*cli, *app, *api, *jobs, *task, *format, *structure, *pipeline, *engine, *llm, *raster,
            &resource {pkg: quire/internal/resource}]
        child:
          files: ['**/*.go', '!$test', '!**/internal/app/*.go', '!**/child/**']
          deny:
            - {pkg: quire/internal/raster/child, desc: &child a worker's code is imported only by app}
            - {pkg: quire/internal/raster/office/child, desc: *child}
            - {pkg: quire/internal/engine/paddle/child, desc: *child}
            - {pkg: quire/internal/engine/tesseract/child, desc: *child}
        pdffile:
          files: ['**/*.go', '!$test', '!**/internal/raster/child/**', '!**/internal/testkit/**']
          deny: [{pkg: quire/internal/document/pdffile, desc: uploads are parsed only in a raster worker}]
        testkit:
          files: ['**/cmd/**', '**/internal/**', '!$test', '!**/internal/testkit/**', '!**/enginetest/**']
          deny: [{pkg: quire/internal/testkit, desc: it is for tests}, {pkg: quire/internal/engine/enginetest, desc: it is for tests}]
    gocognit:
      min-complexity: 30
    lll:
      line-length: 140
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # What is written is closed and checked by hand; a deferred Close only tidies up.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'
      # A setting is one struct tag, which cannot be wrapped.
      - linters: [lll]
        source: '`key:".*help:"'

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
