an extra for tests:
  files:
    pyproject.toml: |
      [build-system]
      requires = ["hatchling"]
      [project]
      name = "ours"
      dependencies = [
        "a[b]>=1",  # not "this"
        "c; python_version < '3.12'",
        "d @ git+https://git.example.com/d",
      ]
      [project.optional-dependencies]
      dev = ["linter"]
      tests = ["pytest>=8", "ours[more]"]
    tests/test_a.py: ""
  has: ["parts: pip.", "pip_install 'a[b]>=1' 'c; python_version < '\\''3.12'\\''' 'pytest>=8' pytest\n",
    "--editable '.[tests]'", "check: python -m pytest -v", "path: /usr/local/lib/venv/bin",
    "--only-binary=:all: --no-deps", "fetch_wheel a ",
    "install: fetch_for_build hatchling editables\n", "install: pip_install 'd @ git+https://git.example.com/d' || true"]
  lacks: [linter, '"this', "visit_urls", sees]

an extra that names another:
  files:
    pyproject.toml: "[project]\nname = 'ours'\n[project.optional-dependencies]\ntest = ['ours[a]']\na = ['ours[test]', 'b']\n"
  has: ["install: pip_install b\n"]

requirements in a variable of setup.py, and in a file that it reads:
  files:
    setup.py: |
      TESTS = ["a"]
      setup(install_requires=read("reqs/prod.txt"), setup_requires=["b"],
            extras_require={"test": TESTS, "docs": read("reqs/docs.txt")})
    reqs/prod.txt: "c>=1 # why\n"
    reqs/docs.txt: sphinx
  has: ["install: pip_install 'c>=1' a\n", "install: fetch_for_build setuptools b wheel\n"]
  lacks: [sphinx, sees setup.py]

requirements in setup.cfg:
  files:
    setup.py: setup()
    setup.cfg: "[options]\ninstall_requires = file: a.in\n[options.extras_require]\ntest =\n  b\n"
    a.in: a
  has: ["install: pip_install a b\n"]

dynamic requirements:
  files:
    pyproject.toml: |
      [project]
      dynamic = ["dependencies"]
      [tool.setuptools.dynamic]
      dependencies = {file = ["a.in"]}
      optional-dependencies.test = {file = ["b.in"]}
    a.in: a
    b.in: b
  has: ["install: pip_install a b\n"]

what local packages need, but not each other:
  files:
    requirements.txt: "-e ./a\n-e ./b\n../outside\n"
    a/pyproject.toml: "[build-system]\nrequires = ['flit_core']\n[project]\ndependencies = ['our-b', 'c']\n"
    b/setup.py: setup(name="our_b")
    test_a.py: ""
  changed: [test_a.py]
  has: ["install: fetch_for_build flit_core\n", "install: pip_install c || true"]

dependency groups:
  files:
    pyproject.toml: |
      [project]
      name = "ours"
      [dependency-groups] # a comment
      base = ["a"]
      docs = ["sphinx"]
      test = [{include-group = "base"}, "pytest"]
    test_a.py: ""
  has: ["pip_install pytest a\n"]
  lacks: [sphinx, --editable]

requirement files:
  files:
    requirements.txt: "--extra-index-url https://packages.example.com/simple\n-e .\nflask==3\n"
    requirements-test.txt: pytest
    requirements-dev.txt: linter
    tests/test_a.py: ""
  has: ["install: pip_install -r requirements.txt -r requirements-test.txt\n", install sees requirements-test.txt,
    "setup: pip_install_fetched -r", "fetch_wheel --extra-index-url=https://packages.example.com/simple pytest"]
  lacks: [-r requirements-dev, download sees]

tox:
  files:
    setup.py: "setup(install_requires=['a'], extras_require={'speed': ['b'], 'other': ['c']})"
    tox.ini: "[testenv]\nextras = speed\ndeps =\n  -r{toxinidir}/ci/r.txt\n  py27: mock\ncommands = pytest\n[testenv:lint]\ndeps = linter\n"
    ci/r.txt: ""
    tests/test_a.py: ""
  has: [-r ci/r.txt, install sees ci/r.txt, "pip_install a b pytest\n", "'.[speed]'"]
  lacks: [linter, mock, sees setup.py]

unittest needs nothing:
  files: {tests/test_a.py: import unittest}
  has: ["check: python -m unittest discover -v -s tests"]
  lacks: ["install:", "setup:"]

Django:
  files: {requirements.txt: django, manage.py: "", app/tests.py: from django.test import TestCase}
  has: ["check: python manage.py test"]

uv:
  files:
    pyproject.toml: "[project]\nname = 'a'\n[dependency-groups]\ndev = ['ruff']\ntests = ['pytest']\n"
    uv.lock: 'source = { registry = "https://packages.example.com/simple" }'
    tests/test_a.py: ""
  has: ["parts: uv.", "--no-default-groups --group tests --compile-bytecode --no-install-workspace",
    install sees uv.lock, "visit_urls https://packages.example.com/simple"]
  lacks: ["download: uv"]

uv takes the dev extra although tox has deps:
  files:
    pyproject.toml: "[project]\nname = 'a'\n[project.optional-dependencies]\ndev = ['freezegun']\n"
    tox.ini: "[testenv]\ndeps = freezegun\n"
    uv.lock: ""
    tests/test_a.py: ""
  has: ["parts: uv.", "--extra dev"]

a member of a uv workspace uses its environment:
  files:
    api/pyproject.toml: "[tool.uv.workspace]\nmembers = ['libs/*']\n"
    api/libs/a/pyproject.toml: "[project]\n"
    api/libs/a/test_a.py: import pytest
  changed: [api/libs/a/a.py]
  has: ["parts: uv in api and uv in api/libs/a.", "check: [ ! -d /usr/local/lib/venv-api ]"]

Poetry:
  files:
    pyproject.toml: "[tool.poetry]\n[tool.poetry.group.test.dependencies]\npytest = '*'\n[tool.poetry.group.docs.dependencies]\n"
    poetry.lock: ""
    tests/test_a.py: ""
  has: ["parts: Poetry.", "--with test --without docs --no-root", install sees poetry.lock, "check named pytest."]

a requirement file that includes one from outside the part:
  files:
    api/requirements.txt: "-r ../shared/base.txt\n"
    api/test_a.py: ""
    shared/base.txt: "-c pins.txt\nflask\n"
    shared/pins.txt: ""
    web/package.json: '{"scripts": {"test": "t"}}'
    go.mod: ""
  changed: [shared/pins.txt]
  has: [install sees shared/base.txt, install sees shared/pins.txt, "install: enter_copy ..\n", check named unittest in api.]
  lacks: [npm]

Django whose settings only mention pytest's cache:
  files:
    pyproject.toml: "[project]\ndependencies = ['django'] # not pytest\n[tool.ruff]\nexclude = ['.pytest_cache']\n"
    src/manage.py: ""
    src/app/tests.py: from django.test import TestCase
  has: ["check: cd src\ncheck: python manage.py test"]
  lacks: [pytest]

an ordinary module named setup.py:
  files: {requirements.txt: "", app/forms/setup.py: "class SetupForm: pass", app/forms/test_a.py: ""}
  has: ["parts: pip."]

uv installs what the manifest asks for, or fails:
  files: {pyproject.toml: "", uv.lock: "", test_a.py: ""}
  has: ["setup: uv_sync_fetched /usr/local/lib/venv || uv_sync_stale"]
