# uv, Poetry and pip. Each part has a virtual environment outside the checkout.

languages: py pyx c h cc cpp
manifest:
  - {find: [pyproject.toml, setup.py, setup.cfg, requirements*.txt, requirements/*.txt, tox.ini]}
  - {unless: "{{folder}}", find: [test_*.py, tests/test_*.py, test/test_*.py]}
members:
  use: "{{pyproject}}"
  match: ['(?m)^\[tool\.uv\.workspace\]((?:\n(?!\[).*+)*+)', '(?m)^members *= *\[([^\]]*)', '["'']([\w.*/-]+)["'']']
  as: /{{it}}
members_are_parts: true

# Debian has no TOML library for C, so keys are found by patterns. One that is missed costs only
# time: `setup` has the package manager read the real file.
x-strings: &strings '(?|"((?:[^"\\\n]|\\.)++)"|''([^''\n]++)'')(?! *\})|#.*'
x-requirement: &requirement '^[A-Za-z0-9][\w.-]*+(?:\[[\w, -]*\])? *(?:[<>=!~(;].*)?$'

vars:
  venv: /usr/local/lib/venv{{slug}}
  activate: '[ ! -d {{venv}} ] || . {{venv}}/bin/activate'
  pyproject: {read: pyproject.toml}
  project_table: {use: "{{pyproject}}", match: '(?m)^\[project\]((?:\n(?!\[).*+)*+)'}
  project_name: {use: "{{project_table}}", match: '(?m)^name *= *["'']([\w.-]+)'}
  is_package:
    - {use: "{{pyproject}}", match: '(?m)^\[build-system\]', unless: {use: "{{pyproject}}", match: '(?m)^package(?:-mode)? *= *false'}}
    - {find: setup.py}
    - {if: "{{project_table}}", find: [src/*/__init__.py, src/*.py]}

  # Each as "NAME = [...]".
  extras:
    all:
      - use: "{{pyproject}}"
        match:
          - '(?m)^\[project\.optional-dependencies\]((?:\n(?!\[).*+)*+)'
          - &array '(?m)^["'']?([\w-]+["'']? *= *\[(?:"[^"\n]*+"|''[^''\n]*+''|#.*+|[^\]])*+\])'
      - use: "{{project_table}}"
        match: '(?m)^optional-dependencies\.([\w-]+ *= *\[(?:"[^"\n]*+"|''[^''\n]*+''|#.*+|[^\]])*+\])'
      - read: setup.py
        match: ['extras_require *= *(?:dict)?[{(]([^}]*)', '([\w-]+["'']? *[:=] *(?:\[(?:"[^"\n]*+"|''[^''\n]*+''|[^\]])*+\])?)']
      - read: setup.cfg
        match: ['(?m)^\[options\.extras_require\]((?:\n(?!\[).*+)*+)', '(?m)^([\w-]+ *=)']
    replace: [['^([\w-]+)["'']? *[:=]', '$1 =']]
  groups: {use: "{{pyproject}}", match: ['(?m)^\[dependency-groups\]((?:\n(?!\[).*+)*+)', *array]}
  tox_defaults: {read: tox.ini, match: '(?m)^\[testenv\]((?:\n(?!\[).*+)*+)'}
  # Lines for only some of tox's environments have a colon, and are left out.
  tox_lines: {use: "{{tox_defaults}}", match: ['(?m)^deps *=(.*+(?:\n(?:[ \t].*+)?$)*+)', '(?m)^[ \t]*([^\s#][^:#\n]*?)(?: +#.*)?$']}
  tox_deps: {use: "{{tox_lines}}", match: *requirement}
  tox_files: {use: "{{tox_lines}}", match: '^-r *(?:\{toxinidir\}/)?(\w[\w./-]*)$'}

  # The tests' own dependencies if they are stated apart, and else all for development.
  test_extras:
    all:
      - {use: "{{extras}}", match: '^(tests?|testing) ='}
      - {use: "{{tox_defaults}}", match: ['(?m)^extras *=(.*+(?:\n[ \t].*+)*+)', '(?m)(?:^|,)[ \t]*([\w-]+)(?=,|$)']}
    unique: .+
  test_groups: {use: "{{groups}}", match: '^(tests?|testing) *='}
  test_files:
    find: ["requirements[-_.]test*.txt", "test*[-_]requirements.txt", requirements/test*.txt, tests/requirements.txt, test/requirements.txt]
    drop: '(?i)min|old|lint|doc|typ'
    first: 1
  states_tests: ["{{test_extras}}", "{{test_groups}}", "{{test_files}}", "{{tox_deps}}", "{{tox_files}}"]
  chosen_extras: ["{{test_extras}}", {unless: "{{states_tests}}", use: "{{extras}}", match: '^(dev|develop|development) ='}]
  chosen_groups: ["{{test_groups}}", {unless: "{{states_tests}}", use: "{{groups}}", match: '^(dev) *='}]
  chosen_files:
    all:
      # Beside a complete pyproject.toml, requirements.txt tends to hold the developers' tools.
      - find: [requirements.txt, requirements/base.txt]
        unless: {if: "{{states_tests}}", use: "{{project_table}}", drop: '(?m)^dynamic *= *\[[^\]]*dependencies'}
      - - "{{test_files}}"
        - {find: "{{tox_files}}"}
        - unless: "{{states_tests}}"
          find: ["requirements[-_.]dev*.txt", "dev[-_]requirements.txt", requirements/dev*.txt, requirements/local.txt]
          first: 1
    match: '^\w[\w./-]*$'
    unique: .+
  file_options: {use: "{{chosen_files}}", as: "-r {{it}}"}
  included_groups: {use: "{{groups}}", match: ['^{{chosen_groups}} *=([\s\S]*)', 'include-group *= *["'']([\w-]+)']}
  requirements:
    all:
      - use:
          all:
            - {use: "{{project_table}}", match: [*array, '^dependencies *=([\s\S]*)']}
            - {use: "{{extras}}", match: '^{{chosen_extras}} =([\s\S]*)'}
            - {use: "{{groups}}", match: '^(?:{{chosen_groups}}|{{included_groups}}) *=([\s\S]*)'}
            - {read: setup.py, match: '(?:install_requires|tests_require) *= *(\[(?:"[^"\n]*+"|''[^''\n]*+''|[^\]])*+\])'}
        match: *strings
        replace: [['\\"', '"']]
      - {read: setup.cfg, match: ['(?m)^install_requires *=(.*+(?:\n[ \t].*+)*+)', '(?m)^[ \t]*(\S.*)']}
      - {unless: ["{{test_extras}}", "{{test_groups}}"], use: "{{tox_deps}}"}
      - {if: "{{uses_pytest}}", use: pytest}
    match: *requirement
    drop: '(?i)^{{project_name}}(?![\w.-])'
    unique: .+
  quoted_requirements: {use: "{{requirements}}", quote: true}
  requirement_texts: {read: "{{chosen_files}}"}
  local_requirements: {use: "{{requirement_texts}}", match: '(?m)^(?:-e +)?(?:\.|file:)'}
  index_options:
    use: "{{requirement_texts}}"
    match: '(?m)^((?:-i|--index-url|--extra-index-url|--trusted-host)[ =][^\s$]++)'
    replace: [['^-i[ =]', --index-url=], [' ', '=']]
    quote: true
  urls:
    all:
      - {read: [uv.lock, poetry.lock], match: '\b(?:url|registry|git) = "(http[^"?]++)'}
      - {use: "{{requirement_texts}}", match: '(?m)^[^#\n]*?((?:git\+)?https?://[^\s@$]++)'}
  pip_download: "python3 -m pip download --only-binary=:all: --no-deps --retries 1 {{index_options?}}"
  first_name:
    all: ["{{requirements}}", {use: "{{requirement_texts}}", match: '(?m)^[A-Za-z0-9].*'}]
    match: [*requirement, '^[\w.-]+']
    drop: '\.(?:whl|zip|gz|tar|tgz|bz2)$'
    first: 1

  test_paths: {find: ["**/test_*.py", "**/*_test.py", "**/tests.py", test.py, tests/*.py]}
  uses_pytest:
    if: "{{test_paths}}"
    use:
      - {find: [pytest.ini, "**/conftest.py"]}
      - {read: [pyproject.toml, setup.cfg, setup.py, tox.ini, "*requirements*.txt", requirements/*.txt], match: pytest}
      - {read: "{{test_paths}}", drop: '\bunittest\b|django\.test', match: '(?m)\A[\s\S]*^(?:async )?def test'}
      - {read: "{{test_paths}}", match: 'import pytest'}
    first: 1
  test_command:
    - {if: "{{uses_pytest}}", use: python -m pytest -v -rfE --continue-on-collection-errors}
    - {if: "{{test_paths}}", find: manage.py, as: python manage.py test -v 2}
    - {if: {find: [test*.py, "*/__init__.py"], match: '^test'}, use: python -m unittest discover -v}
    - {find: [tests/test*.py, test/test*.py], match: ^\w+, first: 1, as: "python -m unittest discover -v -s {{it}}"}
    - {if: "{{test_paths}}", use: python -m unittest discover -v}
  needs_venv: ["{{requirements}}", "{{chosen_files}}", "{{is_package}}"]
  pip_pytest: {if: "{{uses_pytest}}", use: python -c 'import pytest' 2>/dev/null || python -m pip install pytest}

tools:
  python: &python
    - {read: .python-version, up: true, match: '(?m)^[ \t]*(?:cpython-|python)?(3\.\d+(?:\.\d+)?)'}
    - {use: "{{pinned_tools}}", match: '(?m)^python +(3\.\d+(?:\.\d+)?)'}
    - all:
        - {use: "{{pyproject}}", match: '(?m)^(?:requires-python|python) *= *["'']([^"'']+)'}
        - {read: [setup.py, setup.cfg], match: 'python_requires *= *["'']?([^"''\n]+)'}
      replace: [['\s', ""], ['\^([\d.]+)', '>=$1'], ['~(\d+\.\d+)', $1], ['\|\|', "|"], ['([<>]=?[\d.]+)\.\*', $1]]
    - "*"

# A wheel is only unpacked, never built. No file of the project is present.
download:
  run:
    - cd "$(mktemp -d)"
    - "{{visit_urls}}"
    - "{{pip_download}} {{first_name}} && exit"
    - "{{pip_download}} wheel"

path: "{{venv}}/bin"
check:
  name: [[{if: "{{uses_pytest}}", use: pytest}, unittest]]
  run: {if: "{{test_command}}", all: ["{{activate}}", "{{test_command}}"]}
one_test: [[{if: "{{uses_pytest}}", use: "python -m pytest FILE::NAME"}, python -m unittest MODULE.CLASS.NAME]]

ecosystems:
  - name: uv
    when: [{find: uv.lock}, {use: "{{pyproject}}", match: '(?m)^\[tool\.uv[\].]'}]
    vars:
      # uv installs neither requirement files nor tox's `deps`.
      states_tests: ["{{test_extras}}", "{{test_groups}}"]
      sync:
        all:
          - UV_PROJECT_ENVIRONMENT={{venv}} UV_PYTHON_DOWNLOADS=never UV_HTTP_TIMEOUT=600
          - uv sync --python python3 --inexact --all-packages
          - {if: {find: uv.lock}, use: --frozen}
          - {use: "{{test_groups}}", first: 1, as: "--no-default-groups --group {{it}}"}
          - {use: "{{chosen_extras}}", as: "--extra {{it}}"}
        join: " "
    tools: {python: *python, uv: "*"}
    install:
      run:
        - - {if: {find: uv.lock}, use: "{{sync}} --compile-bytecode --no-install-workspace --no-install-local"}
          - uv venv --python python3 {{venv}}
      files: [./pyproject.toml, ./**/pyproject.toml, ./uv.lock, ./uv.toml]
    setup:
      - unless: "{{member}}"
        all:
          - "{{sync}}"
          - {if: "{{uses_pytest}}", use: "[ -e {{venv}}/bin/pytest ] || uv pip install --python {{venv}} pytest"}

  - name: Poetry
    when: [{find: poetry.lock}, {use: "{{pyproject}}", match: '(?m)^\[tool\.poetry[\].]'}]
    vars:
      own_groups:
        all:
          - {use: "{{pyproject}}", match: '(?m)^\[tool\.poetry\.(?:group\.(dev|tests?|testing)\.dependencies|dev-dependencies)\]'}
          - {use: "{{groups}}", match: '^(dev|tests?|testing) *='}
        replace: [['^\[.*', dev]]
        unique: .+
      # Not `--only main`, which is an error in a project that has no dependencies of its own.
      group_options:
        all:
          - {use: "{{own_groups}}", as: "--with {{it}}"}
          - use:
              all:
                - {use: "{{pyproject}}", match: '(?m)^\[tool\.poetry\.group\.([\w-]+)\.dependencies\]'}
                - {use: "{{groups}}", match: '^([\w-]+) *='}
            drop: '^(?:main|dev|tests?|testing)$'
            unique: .+
            as: --without {{it}}
      extra_options: {use: "{{test_extras}}", as: "--extras {{it}}"}
      poetry_install: POETRY_KEYRING_ENABLED=false poetry install --no-interaction {{group_options?}} {{extra_options?}}
    tools: {python: *python, poetry: "*"}
    install:
      run:
        - python3 -m venv {{venv}}
        - "{{activate}}"
        - "{{poetry_install}} --no-root --no-directory"
        - "{{pip_pytest}}"
      files: [./pyproject.toml, ./poetry.lock, ./poetry.toml]
    setup: ["{{activate}}", "{{poetry_install}}"]

  - name: pip
    vars:
      bracketed_extras: {use: "{{chosen_extras}}", join: ",", as: "[{{it}}]"}
    install:
      run:
        - if: "{{needs_venv}}"
          all:
            - python3 -m venv {{venv}}
            - "{{activate}}"
            # What points into the checkout waits for `setup`.
            - if: "{{chosen_files}}"
              use: |
                cp -r . /tmp/requirements && cd /tmp/requirements
                find . -name '*.txt' -exec sed -i -E '/^(-e +)?(\.|file:)/d' {} +
            # Apart, because a file with hashes allows no requirement without one.
            - python -m pip install {{file_options}}
            - python -m pip install {{index_options?}} {{quoted_requirements}}
            - {if: "{{chosen_files}}", use: rm -rf /tmp/requirements}
      files:
        - if: "{{chosen_files}}"
          all: [./*requirements*.txt, ./*constraints*.txt, ./requirements/, {use: "{{chosen_files}}", as: "./{{it}}"}]
    setup:
      - if: ["{{is_package}}", "{{local_requirements}}"]
        all:
          - "{{activate}}"
          - {if: "{{local_requirements}}", use: "python -m pip install {{file_options}}"}
          - {if: "{{is_package}}", use: "python -m pip install {{index_options?}} --editable '.{{bracketed_extras?}}'"}
