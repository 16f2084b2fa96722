PYTHON ?= python3
BIN := .venv/bin
export DVC_NO_ANALYTICS := 1

.PHONY: demo example test lint pytest install

demo: install
	$(BIN)/mmpred run --dataset simulated --name demo
	$(BIN)/mmpred simulate walk runs/demo/walk.parquet --seconds 15 --seed 1
	$(BIN)/mmpred predict runs/demo/data/model runs/demo/walk.parquet \
		-o runs/demo/walk.forecasts.parquet --animate runs/demo/room.html

# The bundled capture, and the README's picture of it.
example: install
	$(BIN)/mmpred simulate walk mmpred_radar/captures/example.parquet --seconds 15 --seed 1
	$(BIN)/mmpred predict general example --animate docs/forecast.gif

# Side by side, since the tests leave a core idle while they train their first model.
test: install
	$(MAKE) --no-print-directory --jobs 2 --output-sync lint pytest

lint: install
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/lint-imports
	$(BIN)/mypy

pytest: install
	$(BIN)/pytest -n 2 --dist worksteal

install: .venv/installed

.venv/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation -e .
	touch $@
