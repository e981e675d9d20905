version: "2"

run:
  tests: true
  build-tags: [full]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - makezero
    - misspell
    - nilerr
    - nilnesserr
    - nolintlint
    - unconvert
    - wastedassign
  exclusions:
    presets:
      - std-error-handling
    rules:
      # The commands hand each response to read or finish, which close it.
      - { path: internal/cli/, linters: [bodyclose] }
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point down these layers, never up:
      #
      #   cli > rest, mcpserver, console > call > source > registry > ledger > exec > dialect > store > tool > schema
      #
      # Each rule guards one layer, and exempts that layer and those above it. Any other
      # package under internal/ is a small one that sits just above store.
      rules:
        cli:
          files: ["**/internal/**", "!$test", "!**/internal/cli/**"]
          deny:
            - { pkg: "github.com/tool-gateway/gateway$", desc: only programs import the root package }
            - { pkg: github.com/tool-gateway/gateway/internal/cli, desc: cli wires the rest together and is imported by none of it }
            - { pkg: github.com/tool-gateway/gateway/e2e, desc: e2e drives the binary from outside }
        doors:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,rest,mcpserver,console}/**"]
          deny:
            - { pkg: github.com/tool-gateway/gateway/internal/rest, desc: only cli imports a door }
            - { pkg: github.com/tool-gateway/gateway/internal/mcpserver, desc: only cli imports a door }
            - { pkg: github.com/tool-gateway/gateway/internal/console, desc: only cli imports a door }
        call:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,rest,mcpserver,console,call}/**"]
          deny:
            - { pkg: github.com/tool-gateway/gateway/internal/call, desc: only cli and the doors import the pipeline }
        source:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,rest,mcpserver,console,call,source}/**"]
          deny:
            - { pkg: github.com/tool-gateway/gateway/internal/source, desc: sources sit above the registry }
        registry:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,rest,mcpserver,console,call,source,registry}/**"]
          deny:
            - { pkg: github.com/tool-gateway/gateway/internal/registry, desc: declare the small interface that you need instead }
        ledger:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,rest,mcpserver,console,call,source,registry,ledger}/**"]
          deny:
            - { pkg: github.com/tool-gateway/gateway/internal/ledger, desc: declare the small interface that you need instead }
        exec:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,rest,mcpserver,console,call,source,ledger,exec}/**"]
          deny:
            - { pkg: github.com/tool-gateway/gateway/internal/exec, desc: "executors are handed in as factories, even to the registry" }
        dialect:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,rest,mcpserver,console,call,source,registry,ledger,exec,dialect}/**"]
          deny:
            - { pkg: github.com/tool-gateway/gateway/internal/dialect, desc: providers' formats stay out of the lower layers }
        store:
          files: ["**/internal/{exec,dialect,spec,template}/**", "!$test"]
          deny:
            - { pkg: github.com/tool-gateway/gateway/internal/store, desc: declare the small interface that you need instead }
        tool:
          files: ["**/tool/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/tool-gateway/gateway/internal/schema
            - github.com/tool-gateway/gateway/internal/rawjson
          deny:
            - { pkg: github.com/tool-gateway/gateway, desc: the public vocabulary depends only on schema and rawjson }
        schema:
          files: ["**/internal/schema/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tool-gateway/gateway/internal/schema
          deny:
            - { pkg: github.com/tool-gateway/gateway, desc: schema is the lowest layer }
        validator:
          files: ["$all", "!**/internal/schema/**"]
          deny:
            - { pkg: github.com/kaptinlin/jsonschema, desc: "use internal/schema, which guards against the library's pitfalls" }

formatters:
  enable:
    - gofmt
