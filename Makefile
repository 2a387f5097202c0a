# Python 3.14 where the machine has it, since CatBoost has no 3.15 build. The default is looked up
# from /, because pyenv refuses to start in a directory whose .python-version it lacks.
FIND_EXECUTABLE := -c 'import sys; print(sys.executable)'
PYTHON ?= $(shell python3.14 $(FIND_EXECUTABLE) 2>/dev/null || (cd / && python3 $(FIND_EXECUTABLE)))
BIN := .venv/bin
# A directory of the data sets beside this checkout is used instead of OpenML.
IFIAL_DATA ?= $(wildcard ../shared/data/openml)
export IFIAL_DATA

.DEFAULT_GOAL := help
BUDGET ?= laptop
EXPERIMENT = $(BIN)/python run.py budget=$(BUDGET) $(if $(filter-out 0,$(FRESH)),fresh=true)
TABLES := table1 table2 table3 table4 table5 table6 table7 table8
FIGURES := figure3 figure4 figure5 figure6
EXTENSIONS := seeds imputers shift
.PHONY: help install demo test lint docs data bench figures statistics leaderboard paper-network report publish verify $(TABLES) $(FIGURES) $(EXTENSIONS)

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "make %-13s %s\n", $$1, $$2}' Makefile
	@echo "make table2        Likewise table1 to table8 and figure3 to figure6; BUDGET=paper, FRESH=1"

install: .venv/installed ## Set up .venv; the other targets depend on it

demo: .venv/installed ## Compare the 12 methods on a table that scikit-learn bundles
	$(BIN)/python run.py dataset=sklearn-wine missing=mcar rate=0.5 trials=2

test: .venv/installed ## Run the tests
	$(BIN)/python -m pytest -n auto --maxprocesses 4

lint: .venv/installed ## Check style, import layers and types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

docs: .venv/installed ## Build the manual and the API reference into build/docs
	$(BIN)/sphinx-build -W --keep-going -q docs build/docs

data: .venv/installed ## Copy the 17 data sets into the cache, from IFIAL_DATA or OpenML
	$(BIN)/python run.py fetch

$(TABLES) $(FIGURES) $(EXTENSIONS) statistics report: .venv/installed
	@$(EXPERIMENT) experiment=$@

leaderboard: .venv/installed ## IFIAL+ and stronger baselines beside the paper's methods
	@$(EXPERIMENT) experiment=leaderboard
	@$(EXPERIMENT) experiment=leaderboard-mar
	@$(EXPERIMENT) experiment=leaderboard-natural

paper-network: .venv/installed ## The paper's own network beside the laptop budget, on the smallest data sets
	@$(EXPERIMENT) experiment=paper-network budget=laptop
	@$(EXPERIMENT) experiment=paper-network budget=paper-fixed

figures: $(FIGURES) ## Figures 3 to 6
statistics: ## Significance tests, intervals, and AUC against time
seeds: ## Tables 2 and 3 at 30% with several seeds, and AUC against the number of trials
imputers: ## The leaderboard with three more imputers, and imputation error against AUC
shift: ## AUC when the test rows have another mechanism or rate than the training rows
report: ## One HTML page, and every table and figure that the available scores allow

publish: .venv/installed ## Copy the experiments' scores from results/runs into results/scores.csv
	$(BIN)/python run.py publish --budget $(BUDGET)

verify: .venv/installed ## Recompute a seeded sample of the committed cells
	$(BIN)/python run.py verify --budget $(BUDGET)

bench: .venv-bench/installed ## Measure speed against the peers; PARTS="engine gpu" selects parts
	.venv-bench/bin/python -m scripts.bench $(PARTS)

.venv/installed: pyproject.toml constraints.txt
	"$(PYTHON)" -m venv --clear .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@

# The peers are installed without their pins, which require old versions or several GB.
.venv-bench/installed: pyproject.toml constraints.txt
	"$(PYTHON)" -m venv --clear .venv-bench
	.venv-bench/bin/pip install --quiet -c constraints.txt -e . geomloss loguru redis transformers
	.venv-bench/bin/pip install --quiet --no-deps transtab==0.0.5 hyperimpute==0.1.17
	touch $@
