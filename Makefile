# One set of flags for every build, so that tests, linters and releases share Go's cache.
# Releases are stripped, so nothing needs DWARF.
export CGO_ENABLED := 0
export GOFLAGS := -buildvcs=false -trimpath -gcflags=all=-dwarf=false
# Its cache holds absolute paths, so two checkouts cannot share one.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
ENVIRONMENTS := newest oldest incumbent peers ansible-lint runner lint
LINT := .tools/lint/bin

.PHONY: build install dist generate demo sandbox bench check coverage test test-next-ansible race lint tools clean

build:
	go build -ldflags='-s -w' -o bin/ ./cmd/...

install: build
	install -d '$(PREFIX)/bin'
	install -m 755 bin/hawser bin/hawser-helm '$(PREFIX)/bin'
	@case ":$$PATH:" in *':$(PREFIX)/bin:'*) ;; *) echo 'Add $(PREFIX)/bin to your PATH.';; esac

dist: .tools/newest/.fetched
	tools/dist $(PLATFORMS)

generate:
	go run ./tools/generate

demo: build .tools/newest/.fetched
	go build -o .tools/demo ./tools/demo
	.tools/demo

# A shell on a throwaway control plane, for docs/tutorial.md.
sandbox: .tools/newest/.fetched
	@go run ./tools/demo -shell

# BENCH holds flags, such as -only=lookups or -runs=5.
bench: build tools
	go build -o .tools/bench ./tools/bench
	.tools/bench $(BENCH)

# The linters, and the tests beside the code. Those that need a server start a real kube-apiserver, without controllers.
# Many of them wait for the server rather than compute, so more run at once than there are cores. With a higher GOGC,
# the compiler, the linters and the servers trade memory for time.
SHORT_TESTS := go test -short -vet=off -p 4 -parallel 16
check coverage: export GOGC := 300
check: lint .tools/newest/.fetched
	$(SHORT_TESTS) ./collection/... ./internal/...

# The share of the statements in each folder that the tests of make check run.
coverage: .tools/newest/.fetched
	$(SHORT_TESTS) -coverpkg=./internal/... -coverprofile=.tools/coverage.out ./internal/... >.tools/coverage.log || \
	{ cat .tools/coverage.log; exit 1; }
	@awk -f tools/coverage.awk .tools/coverage.out | sort

test: lint build tools
	tools/run-tests

# The tests that run playbooks, on the ansible-core of Debian unstable. It is outside CI, because that version is not pinned.
ANSIBLE_TESTS := ./test/preview ./test/report ./test/playbooks ./test/remote ./test/dropin ./test/acceptance
test-next-ansible: build tools .tools/next/.fetched
	tools/fetch-next-ansible
	HAWSER_TEST_ANSIBLE=next tools/run-tests $(ANSIBLE_TESTS)

# The packages that share memory between goroutines. The race detector needs a C compiler, and compiles
# every dependency again, so Helm's SDK stays out and the Kubernetes libraries are not optimised.
CONCURRENT := /internal/(cluster|store|engine|process|model/secret)(/|$$)
race: build tools
	packages=$$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./internal/... | grep -E '$(CONCURRENT)') && \
	RACE=1 tools/run-tests -short -parallel 8 $$packages

lint: .tools/lint/.fetched
	@unformatted=$$(gofmt -l cmd collection internal test tools); [ -z "$$unformatted" ] || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet ./...
	$(LINT)/golangci-lint run
	$(LINT)/ruff check --quiet
	$(LINT)/ruff format --quiet --check
	tools/mypy
	go run ./tools/generate -check

tools: $(ENVIRONMENTS:%=.tools/%/.fetched)

.tools/%/.fetched: tools/envs/%.txt
	tools/fetch $*
	@touch $@

clean:
	rm -rf bin dist .tools
