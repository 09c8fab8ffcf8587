PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
SYSTEM_BROWSER := $(shell command -v chromium || command -v chromium-browser || command -v google-chrome)
MISSING_SERVERS := $(strip $(foreach name,nginx redis-server,$(if $(shell PATH="$$PATH:/usr/sbin"; command -v $(name)),,$(name))))
MISSING_WEBKIT := $(shell command -v WebKitWebDriver >/dev/null && command -v Xvfb >/dev/null || echo webkit2gtk-driver xvfb)
MISSING_FIREFOX := $(if $(shell command -v firefox || command -v firefox-esr),,firefox-esr)
MAY_INSTALL := $(shell test "$$(id -u)" = 0 && command -v apt-get)
APT_INSTALL := apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends

.PHONY: run test quick lint browser other-browsers servers constraints
# Two apt-gets cannot run at once.
.NOTPARALLEL:

run: .venv/runtime
	$(BIN)/alto serve

test: lint browser other-browsers servers
	PATH="$$PATH:$(CURDIR)/.venv/geckodriver/bin" $(BIN)/pytest -n 2 --dist loadfile

quick: .venv/dev
	$(BIN)/pytest -n 2 -m "not slow"

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The system's Chromium, or Debian's where we may install it, or else Playwright's own.
browser: .venv/dev
ifeq ($(SYSTEM_BROWSER),)
	$(if $(MAY_INSTALL),$(APT_INSTALL) chromium ||) $(BIN)/playwright install chromium
endif

# Debian's Firefox and WebKit, where we may install them. Their tests skip where there are none.
# Debian has no geckodriver, so that comes from conda-forge.
other-browsers: .venv/dev
ifneq ($(MAY_INSTALL),)
	-$(if $(MISSING_WEBKIT),$(APT_INSTALL) $(MISSING_WEBKIT))
	-$(if $(MISSING_FIREFOX),$(APT_INSTALL) $(MISSING_FIREFOX))
endif
ifeq ($(shell command -v geckodriver)$(wildcard .venv/geckodriver/bin/geckodriver),)
	-command -v micromamba && micromamba create --quiet --yes --prefix "$(CURDIR)/.venv/geckodriver" --channel conda-forge geckodriver
endif

# Debian's, where we may install them. The tests start their own, and skip where there are none.
# Installing one starts its system service, which is not wanted now or at the next boot.
servers:
ifneq ($(and $(MAY_INSTALL),$(MISSING_SERVERS)),)
	$(APT_INSTALL) $(MISSING_SERVERS)
	-for name in $(MISSING_SERVERS); do service $$name stop; update-rc.d $$name disable; done
endif

# Pins any new dependency and keeps the other pins. With UPGRADE=1, it renews every pin.
constraints:
	$(PYTHON) -m venv .venv/uv
	.venv/uv/bin/pip install --quiet --upgrade uv
	.venv/uv/bin/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-python-downloads --no-annotate --custom-compile-command "make constraints" \
		--output-file constraints.txt $(if $(UPGRADE),--upgrade)

.venv/runtime: requirements.txt pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/dev: .venv/runtime
	$(INSTALL) ".[dev]"
	touch $@
