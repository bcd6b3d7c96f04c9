# Only Go, make and git are needed. Other programs are found or installed on
# first use: $(call tool,NAME) is the shell text for the path of one.
tool = "$$(go -C test run ./cmd/tool $(1))"

# What the tests run. They are installed beforehand, so that a first build does
# not count against the tests' timeout.
TEST_TOOLS := etcd kube-apiserver kube-controller-manager helm clusterctl

.DEFAULT_GOAL := help

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: build
build: ## Build bin/capz-guard
	go build -o bin/capz-guard ./cmd/webhook

# The end-to-end tests depend on programs and sources that Go's test cache does
# not see, and each package starts API servers of its own: hence -count and -p.
.PHONY: test
test: ## Run the unit tests, then the end-to-end tests (TEST_FLAGS go to go test)
	go test $(TEST_FLAGS) ./...
	go -C test run ./cmd/tool $(TEST_TOOLS)
	go -C test test -count=1 -p=2 -timeout=30m $(TEST_FLAGS) ./...

.PHONY: lint
lint: ## Run go vet and golangci-lint on both modules
	go vet ./...
	go -C test vet ./...
	lint=$(call tool,golangci-lint) && "$$lint" run ./... && cd test && "$$lint" run ./...

.PHONY: demo
demo: ## Show the webhook at work behind a real API server (DEMO_FLAGS go to the demo)
	cd test && go run ./cmd/demo $(DEMO_FLAGS)
