export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: demo test mutants fuzz test-installs test-gpu sanitize bench reports setup setup-tests

demo: setup
	cargo run --release --locked -- pow --ftz

test: setup-tests
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	ruff check .
	mypy --strict python
	cargo test --locked

# Every mutant and library function, of which `make test` runs a sample.
mutants: export MATHCHECK_MUTANTS ?= all
mutants: setup-tests
	cargo test --locked --test mutants -- --nocapture --test-threads 1

# The tests of parsers and readers, on many more cases and on new ones.
fuzz: export MATHCHECK_FUZZ ?= 100
fuzz: export MATHCHECK_FUZZ_SEED := $(or $(MATHCHECK_FUZZ_SEED),$(shell date +%s))
fuzz:
	@echo "MATHCHECK_FUZZ=$$MATHCHECK_FUZZ MATHCHECK_FUZZ_SEED=$$MATHCHECK_FUZZ_SEED"
	cargo test --locked --lib -- format:: files::
	cargo test --locked --test fuzz

# Installs from git, from `cargo package` and from the wheel. It needs a clean tree.
test-installs: setup-tests
	packaging/check-installs

# Fails where there is no GPU.
test-gpu: setup
	scripts/test-gpu $$(cargo test --release --locked --no-run 2>&1 | tee /dev/stderr | sed -n 's/^ *Executable .*(\(.*\))$$/\1/p')

# Needs a GPU and compute-sanitizer.
sanitize: setup-tests
	cargo build --release --locked
	scripts/sanitize target/release/mathcheck

# Times every feature. `make bench ARGS="--device cpu"` times the CPU device.
bench: setup-tests
	cargo build --release --locked --bins --example baselines
	python3 benches/run.py $(ARGS)

# Rewrites reports/ from this machine's GPU.
reports: setup
	cargo build --release --locked
	python3 scripts/reports.py target/release/mathcheck reports

setup:
	@scripts/setup

setup-tests:
	@scripts/setup test
