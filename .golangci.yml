version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # The underscores in the stages' package names are intended.
      checks: [all, -ST1003]
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,*testing.B,testing.TB"}]
        - name: exported
          arguments: [disableStutteringCheck]
        - name: error-strings
        - name: indent-error-flow
        - name: receiver-naming
        - name: unused-parameter
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
