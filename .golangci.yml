version: "2"
linters:
  default: standard
  disable: [govet] # make lint runs go vet itself.
  enable: [bodyclose, errorlint, lll, misspell, unconvert]
  settings:
    lll: {line-length: 140, tab-width: 4}
    staticcheck:
      # Messages are sentences for users, and many open with a phrase that playbooks match.
      checks: [all, -ST1005]
      dot-import-whitelist: [github.com/hawser-k8s/hawser/internal/dev/testenv]
run:
  allow-parallel-runners: true
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
