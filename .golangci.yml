version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    misspell:
      mode: restricted
    staticcheck:
      # Errors here are sentences for people, and may start with a product's name.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1020, -ST1021, -ST1022]
  exclusions:
    generated: strict
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
