.PHONY: build test lint

build:
	scripts/setup build
	cargo build --release

test:
	scripts/setup test
	cargo test --workspace

lint:
	scripts/setup test
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	cargo clippy --no-default-features --features cli -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --workspace --no-deps
	shellcheck .ci/run scripts/*
