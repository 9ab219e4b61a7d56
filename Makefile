export CGO_ENABLED := 0

VERSION ?= 0.1.0
OUT ?= dist
GO_BUILD := go build -trimpath
PKGTOOL := bin/pkgtool
EXAMPLES := recipes/examples

# Real CPython trees, for tests, examples and benchmarks. `make trees` fetches them.
PKGTOOL_TREES ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pkgtool/trees
export PKGTOOL_TREES
PYTHON := $(PKGTOOL_TREES)/linux-64-3.11

# Debian roots to rehearse on, besides this machine's own. `make roots` makes the one that `make test-all` uses.
PKGTOOL_ROOTS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pkgtool/roots
export PKGTOOL_ROOTS

.PHONY: build agent demo test test-all lint trees roots rehearsals model examples manual package bench survey tables score corpus fuzz docs clean

build:
	$(GO_BUILD) -o $(PKGTOOL) ./cmd/pkgtool

# $(call cross,PACKAGE,LDFLAGS,OUTPUT,TARGETS) builds a Go program for each OS-ARCH, which replaces % in OUTPUT.
cross = $(foreach target,$(4),GOOS=$(word 1,$(subst -, ,$(target))) GOARCH=$(word 2,$(subst -, ,$(target))) \
	$(GO_BUILD) -ldflags '$(2)' -o $(subst %,$(target),$(3)) $(1) &&) true

agent:
	@echo "compiling the sample agent"
	@$(call cross,./fixtures/agent,-X main.version=$(VERSION),$(EXAMPLES)/agent/build/%/bin/agent,linux-amd64 linux-arm64 darwin-arm64)

demo: build agent
	$(PKGTOOL) build $(EXAMPLES)/agent/pkgtool.yaml --set VERSION=$(VERSION) -o $(OUT)
	$(PKGTOOL) verify $(OUT) --policy $(OUT)/manifest.json --strict

# Needs only Go. It leaves out the container and other long suites, and ends by saying what it skipped.
test:
	@go run -trimpath ./internal/testrun -trimpath -short -timeout 30m ./...

test-all:
	@go run -trimpath ./internal/testrun -trimpath -timeout 120m ./...

# The linter's cache records file paths, so one shared with a deleted checkout gives false findings.
lint:
	go vet -trimpath ./...
	GOOS=darwin $(GO_BUILD) ./...
	GOOS=windows $(GO_BUILD) -o /dev/null ./cmd/pkgtool
	GOLANGCI_LINT_CACHE=$(CURDIR)/build/lint-cache golangci-lint run
	git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
	actionlint

trees: $(addprefix $(PKGTOOL_TREES)/,linux-64-3.10 linux-64-3.11 osx-64-3.11 osx-arm64-3.11)

$(PKGTOOL_TREES)/%:
	name=$*; micromamba create --quiet --yes --channel conda-forge --prefix $@ --platform $${name%-*} python=$${name##*-} \
		|| { rm -rf $@; exit 1; }

roots: $(PKGTOOL_ROOTS)/trixie

$(PKGTOOL_ROOTS)/%:
	fixtures/roots/make.sh $* $@

# Rehearses with every package manager of Debian 11 and sid. It needs root and mmdebstrap.
SUITES ?= bullseye sid
rehearsals: $(addprefix $(PKGTOOL_ROOTS)/,$(SUITES))
	PKGTOOL_SUITES='$(SUITES)' go test -trimpath ./cmd/pkgtool -run RehearsalOnEachRoot -count 1 -v -timeout 60m

# CI plays the first 300 of these.
SEQUENCES ?= 10000
model:
	PKGTOOL_MODEL_SEQUENCES=$(SEQUENCES) go test -trimpath ./scripts/model -run TestPromises -count 1 -v -timeout 0

examples: demo $(PYTHON)
	@$(call cross,./fixtures/agent,,$(EXAMPLES)/binary/build/%/acme,linux-amd64 linux-arm64)
	@$(call cross,./fixtures/agent,,$(EXAMPLES)/app/build/%/console,darwin-amd64 darwin-arm64)
	rm -rf $(EXAMPLES)/python/build
	mkdir $(EXAMPLES)/python/build
	cp -Rp $(PYTHON) $(EXAMPLES)/python/build/linux-amd64
	cp $(EXAMPLES)/python/fleet.py $(EXAMPLES)/python/build/linux-amd64
	for example in binary app python; do \
		$(PKGTOOL) build $(EXAMPLES)/$$example/pkgtool.yaml --set VERSION=$(VERSION) --strict -o $(EXAMPLES)/$$example/dist || exit; \
	done

manual: build
	$(PKGTOOL) man build/man
	mkdir -p build/completions
	for shell in bash zsh fish; do $(PKGTOOL) completion $$shell >build/completions/pkgtool.$$shell || exit; done

package: manual
	@$(call cross,./cmd/pkgtool,-s -w -X main.version=$(VERSION),build/%/pkgtool,linux-amd64 linux-arm64 darwin-amd64 darwin-arm64)
	$(PKGTOOL) build recipes/pkgtool.yaml --set VERSION=$(VERSION) --strict -o $(OUT)

bench: build $(PYTHON)
	GOBIN=$(CURDIR)/bin go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
	go run ./internal/bench -pkgtool $(PKGTOOL) -nfpm bin/nfpm -python $(PYTHON) $(BENCHFLAGS)

survey:
	fixtures/survey/fetch.sh build/survey
	PKGTOOL_SURVEY=$(CURDIR)/build/survey go test ./verify -run Survey -v -timeout 60m

# The verifier's score on the broken packages in CASES, and a real system's verdict on them, which needs root.
CASES ?= fixtures/corpus/cases
CORPUS = go test -C fixtures/corpus -trimpath -timeout 120m -cases $(abspath $(CASES))
score:
	@$(CORPUS) -run 'Gate/$(RUN)' -keep '$(abspath $(KEEP))'

corpus: roots
	@$(CORPUS) -run 'Life/$(RUN)' -confirmed $(CURDIR)/build/corpus -v

# Regenerates the tables of what Debian's packages hold. It needs Debian's apt, and zstd.
tables:
	go run ./internal/system/index/generate

# Each fuzz target in turn, for FUZZTIME.
FUZZTIME ?= 30s
fuzz:
	git grep -o '^func Fuzz[A-Za-z0-9]*' -- '*_test.go' | sed 's/:func / /' | while read -r file target; do \
		go test ./$${file%/*} -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) || exit; \
	done

docs:
	go test ./verify -run RulesPage -update

clean:
	rm -rf bin build dist $(EXAMPLES)/*/build $(EXAMPLES)/*/dist
