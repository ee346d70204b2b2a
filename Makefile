# Every target first sets up what it needs, in .env/. Each step of that prints a line, and the rest goes to set-up.log.

SHELL := bash
ENV := $(CURDIR)/.env
R_LIBRARY := $(ENV)/lib/R/library
export PATH := $(ENV)/bin:$(PATH)
export R_LIBS := $(R_LIBRARY):$(R_LIBS)
export RETICULATE_PYTHON := $(ENV)/for-r/bin/python
# What the user has installed elsewhere must not stand in for what .env/ needs.
export PYTHONNOUSERSITE := 1
unexport R_HOME

.PHONY: demo test test-python test-r test-libraries test-gpu test-gpu-emulated test-oldest test-newest test-windows test-arm installs wheels api lint bench bench-r bench-gpu compare fuzz r-package

demo: r-package
	@echo "Running examples/basic_operations.R" >&2
	@Rscript examples/basic_operations.R

test: test-python test-r

test-python: r-package .env/tools .env/libraries/ready
	LIBRARIES="$(ENV)/libraries" python -m pytest -q -n auto

test-r: r-package
	Rscript -e 'testthat::test_dir("tests/r", package = "rtensor", load_package = "installed", reporter = "check")'

# A program for each library in docs/libraries.md. It installs about 550 MB, so CI runs only the three in `make test`.
test-libraries: .env/tools .env/all-libraries/ready
	LIBRARIES="$(ENV)/all-libraries" python -m pytest -q -n auto tests/python/libraries

# The op table and the random graphs on a GPU, against the CPU. These two targets take the Python on the PATH as it is,
# which needs CuPy and pytest with xdist and hypothesis. They fail if there is no GPU. One rule, which expects
# that there is none, is left out.
GPU_TESTS := $(addprefix tests/python/engine/compiler/test_,gpu*.py random_*.py error_bounds.py statistical_loops.py) \
	$(addprefix tests/python/,engine/ops/test_ops.py engine/control/test_control.py reference/test_*.py) \
	-m 'not cpu_only' -k '(always or tiers_agree or compiler) and not missing_device'
test-gpu:
	python -m pytest -q -n auto --maxprocesses 8 --gpu real $(GPU_TESTS)

bench-gpu:
	python benchmarks/gpu.py

# The same tests without a GPU: the host's C++ compiler builds the CUDA source.
test-gpu-emulated: .env/tools
	python -m pytest -q -n auto --gpu emulated $(GPU_TESTS)

# The Python tests with the oldest and the newest Python and packages that pyproject.toml allows.
test-oldest test-newest: test-%: r-package
	.ci/versions $* -n auto

# The op table on both tiers, sessions, files and the drop-in: for Windows under Wine, and for Arm under QEMU.
PLATFORM_TESTS := $(addprefix tests/python/,engine/ops/test_ops.py::test_values_and_gradients \
	engine/compiler/test_compiled_code.py engine/runtime/test_sessions.py engine/runtime/test_threads.py \
	formats/test_checkpoints.py formats/test_event_files.py formats/test_paths.py dropin/test_drop_in.py)
test-windows:
	.ci/emulated windows -m pytest -q -n auto --basetemp '.env/windows/temp é' $(PLATFORM_TESTS) \
		$(addprefix tests/python/,caffe/test_caffe_commands.py dropin/test_environment.py engine/ops/test_tensor_limits.py \
		engine/runtime/test_interrupts.py formats/test_interrupted_saves.py rbridge/test_results.py)

test-arm:
	.ci/emulated arm -m pytest -q -n auto $(PLATFORM_TESTS) -k 'not AVX'

# Installs the last commit in five ways, outside the checkout, and runs an old script on each.
installs: .env/ready .env/for-r/ready
	.ci/installs

# Checks that every dependency and extra has a wheel, for each platform and Python in docs/installing.md.
wheels: .env/ready
	@.ci/step "Installing uv" python -m pip install uv
	.ci/wheels

# Renews the index of ops and the page of supported names.
api: .env/tools
	python -m rtensor._cli.op_index
	python -m rtensor._cli.supported >docs/supported.md

lint: r-package .env/tools
	ruff check .
	ruff format --check .
	mypy
	lint-imports
	Rscript -e 'lints <- lintr::lint_dir(); print(lints); quit(status = length(lints) > 0)'

bench: r-package
	python benchmarks/run.py

bench-r: r-package
	python benchmarks/from_r.py

# Random programs on both tiers and on TensorFlow 1.15: make compare TF1_PYTHON=/path/to/python
compare: .env/tools
	cd tests/python && python -m reference.compare_engines 10000 "$(TF1_PYTHON)"

# Damaged files for each reader, under atheris: make fuzz FUZZ='--seconds 600 graph'
fuzz: .env/tools
	python -m pip install --quiet atheris
	cd tests/python && python -m fuzz $(FUZZ)

# From a built tarball, so that the tests see what a user would install. R CMD build would copy all of .env/ first.
r-package: .env/ready .env/for-r/ready
	@rm -rf .env/r-source && mkdir -p .env/r-source "$(R_LIBRARY)"
	@cp -R DESCRIPTION NAMESPACE .Rbuildignore pyproject.toml R man rtensor src vignettes .env/r-source
	@cd .env && ../.ci/step "Building the R package" R CMD build --no-build-vignettes r-source
	@.ci/step "Installing the R package" R CMD INSTALL --library="$(R_LIBRARY)" .env/rtensor_*.tar.gz

# The same Python and packages, but not in a conda environment, which reticulate spends seconds on at each start.
.env/for-r/ready: .env/made
	@python -m venv --without-pip $(@D)
	@python -c 'import site; print(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")' \
		>"$$(echo $(@D)/lib/python*/site-packages)/parent.pth"
	@touch $@

# Libraries built on TensorFlow 1, for tests/python/libraries/. Only those tests have them on their path.
.env/libraries/ready .env/all-libraries/ready: .env/%/ready: tests/python/libraries/%.txt .env/ready
	@rm -rf $(@D)
	@.ci/step "Installing the libraries in $<" python -m pip install --no-deps --target $(@D) --requirement $<
	@touch $@

.env/tools: .env/ready
	@.ci/step "Installing the tools for tests and checks" python -m pip install --editable '.[dev]' rpy2
	@touch $@

.env/ready: .env/made pyproject.toml
	@.ci/step "Installing the Python package and its dependencies" python -m pip install --editable .
	@touch $@

.env/made: .ci/set-up
	@bash .ci/set-up
	@touch $@
