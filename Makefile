SPIRL := target/release/spirl
KERNELS := $(wildcard spirv-samples/*.cl)
SHADERS := $(wildcard $(addprefix spirv-samples/*.,comp frag vert))

# Its programs have a folder of their own, and it shares the dependencies that are built already.
LLVM19 := -p spirl --no-default-features --features llvm19,cli \
	--target-dir target/llvm19 --config 'build.build-dir="target"'

PREFIX := /usr/local
# Loaders of OpenCL drivers look only in /etc, unless OCL_ICD_VENDORS says otherwise.
ICD_DIR := $(if $(filter /usr /usr/local,$(PREFIX)),,$(PREFIX))/etc/OpenCL/vendors
PYTHON_FILES := $(shell find src crates tests -name '*.py' -o -name '*.pyi')

.PHONY: build install run test llvm19 test-llvm19 lint fuzz bench bench-stub bench-python bench-opencl header samples

build:
	scripts/setup build
	cargo build --release
	mkdir -p target/vendors
	echo "$$PWD/target/release/libspirl_opencl.so" > target/vendors/spirl.icd

install: build
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $(SPIRL)
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib" $(addprefix target/release/libspirl_,c.so launch.so opencl.so)
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include" crates/*/include/*.h
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/pkgconfig" crates/spirl-c/spirl.pc
	install -d "$(DESTDIR)$(ICD_DIR)"
	realpath -ms "$(PREFIX)/lib/libspirl_opencl.so" > "$(DESTDIR)$(ICD_DIR)/spirl.icd"

run: build
	$(SPIRL) translate spirv-samples/saxpy.spv
	$(SPIRL) run spirv-samples/saxpy.spv --global 4 --arg f32:2 \
		--arg spirv-samples/counting.npy --arg spirv-samples/counting.npy --save 2=-
	$(SPIRL) run spirv-samples/mandelbrot.spv --global 1280,960 \
		--arg zeros:u8:960x1280x4 --arg i32:500 --save 0=target/mandelbrot.png --json
	@echo "Wrote target/mandelbrot.png"

test:
	scripts/setup test
	cargo test --workspace

# For runtimes that cannot read LLVM 22's bitcode; see docs/switching.md.
llvm19:
	scripts/setup llvm19
	cargo build --release $(LLVM19)
	ln -sf spirl target/llvm19/release/llvm-spirv

test-llvm19:
	scripts/setup test
	scripts/setup llvm19
	set -e; for folder in translate shader debug write; do cargo test $(LLVM19) --test files -- $$folder/; done
	cargo test $(LLVM19) --test api -- debug:: link:: llvm_spirv:: write::
	cargo check -p spirl-c --no-default-features --features llvm19

# Without LLVM, what only the later stages call is unused; the full build checks for dead code.
lint:
	scripts/setup test
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	cargo clippy -p spirl --no-default-features --features cli -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --workspace --no-deps
	shellcheck .ci/run scripts/*
	target/venv/bin/ruff check $(PYTHON_FILES)
	target/venv/bin/ruff format --check $(PYTHON_FILES)
	target/venv/bin/mypy $(filter-out $(wildcard crates/*/tests/test_*.py),$(PYTHON_FILES))

# `make fuzz ONLY=generated FUZZ_SECONDS=600 FUZZ_SEED=7`; docs/limits.md has all the settings.
fuzz:
	scripts/setup test
	cargo test --test api -- --ignored --nocapture --test-threads=1 fuzz_with_$(ONLY)

# `make bench ONLY=WORD` runs the cases with that word in their name.
bench:
	scripts/setup test
	cargo bench --bench bench -- $(ONLY)
	$(if $(filter-out stub,$(ONLY)),,$(MAKE) bench-stub)
	$(if $(filter-out launch,$(ONLY)),,$(MAKE) bench-python)

bench-stub: build
	scripts/setup test
	$(SPIRL) stub spirv-samples/scale.spv --name scale -o target/scale.o --header target/scale.h
	cc -O2 -Wall -Werror -Itarget -Icrates/spirl-launch/include crates/spirl-launch/benches/launch.c \
		target/scale.o target/release/libspirl_launch.so -o target/bench-stub
	VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/lvp_icd.$$(uname -m).json target/bench-stub

bench-python:
	scripts/setup test
	target/venv/bin/pip --quiet install --no-deps --upgrade --target target/python .
	PYTHONPATH=target/python target/venv/bin/python crates/spirl-python/benches/launch.py

bench-opencl: build
	scripts/setup test
	cc -O2 -Wall -Werror crates/spirl-opencl/benches/launch.c -lOpenCL -o target/launch
	OCL_ICD_VENDORS=target/vendors target/launch

header:
	scripts/setup test
	cd crates/spirl-c && cbindgen --quiet --config cbindgen.toml src/lib.rs -o include/spirl.h

# The modules are committed, so that running them needs no producer.
samples:
	scripts/setup test
	mkdir -p target
	set -e; for source in $(KERNELS); do \
		clang-15 -c -target spir64 -cl-std=CL1.2 -O2 -Wall -Werror -cl-kernel-arg-info -emit-llvm \
			-Xclang -no-opaque-pointers -fno-discard-value-names $$source -o target/sample.bc; \
		llvm-spirv-15 --spirv-max-version=1.2 target/sample.bc -o $${source%.*}.spv; \
	done
	set -e; for source in $(SHADERS); do glslc --target-env=vulkan1.1 $$source -o $${source%.*}.spv; done
