# CMake, Meson, Autotools and Make. They have no package manager, so libraries that the image lacks
# need a written `install`. The build files of subfolders belong to the one above them.

manifest: {find: [CMakeLists.txt, meson.build, configure.ac, configure, Makefile, GNUmakefile, makefile]}
members: "*"

vars:
  jobs: -j"$(nproc)"
  cmake_tests:
    read: [CMakeLists.txt, "*/CMakeLists.txt", cmake/*.cmake]
    match: '(?i)\benable_testing *\(|\binclude *\( *CTest'
  meson_tests: {read: [meson.build, "*/meson.build", "test*/*/meson.build"], match: '\btest\s*\('}
  automake_tests: {read: [Makefile.am, "*/Makefile.am"], match: '(?m)^(?:TESTS\b|check-local)'}
  makefile: {read: [GNUmakefile, makefile, Makefile], first: 1}
  make_target:
    - {use: "{{makefile}}", match: '(?m)^(test) *:(?!=)', first: 1}
    - {use: "{{makefile}}", match: '(?m)^(check|tests) *:(?!=)', first: 1}
  has_sources: {find: ["**/*.c", "**/*.cc", "**/*.cpp"]}

# Where a project has several, the first of them that has tests is taken.
ecosystems:
  - name: CMake
    when:
      if: {read: CMakeLists.txt, match: '(?i)\bproject *\('}
      use: ["{{cmake_tests}}", {unless: ["{{meson_tests}}", "{{automake_tests}}", "{{make_target}}", "{{tested_otherwise}}"], use: "yes"}]
    vars:
      test_options:
        read: CMakeLists.txt
        match: '(?i)\boption *\(\s*((?:[a-z0-9]+_)?(?:(?:BUILD|ENABLE|WITH)_(?:[a-z0-9]+_)?)?(?:UNIT_?)?TEST(?:S|ING)?)\s'
        drop: '(?i)FUZZ|PERF|BENCH|CUDA|SLOW|INTEGRATION|DISABLE|SKIP|(?:^|_)NO_'
        as: -D{{it}}=ON
    tools:
      cmake: [{read: CMakeLists.txt, match: '(?i)cmake_minimum_required *\( *VERSION +(3\.3[2-9][\d.]*?|[4-9][\d.]*?)(?:\.\.\.|[ )])', as: ">={{it}}"}, "*"]
    setup: cmake -S . -B _build -DCMAKE_POLICY_VERSION_MINIMUM=3.5 --no-warn-unused-cli {{test_options?}}
    build: cmake --build _build {{jobs}}
    # It builds again, so that code which does not compile fails the check.
    check:
      name: ctest
      run: {if: "{{cmake_tests}}", all: ["cmake --build _build {{jobs}}", ctest --test-dir _build --output-on-failure --no-tests=error]}
    one_test: cmake --build _build && ctest --test-dir _build --output-on-failure -R NAME

  - name: Meson
    when:
      if: {read: meson.build, match: '\bproject\s*\('}
      use: ["{{meson_tests}}", {unless: ["{{automake_tests}}", "{{make_target}}", "{{tested_otherwise}}"], use: "yes"}]
    vars:
      options: {read: [meson.options, meson_options.txt]}
      test_options:
        all:
          - {use: "{{options}}", match: 'option\s*\(\s*''((?:build[_-]|enable[_-])?tests?)''\s*,\s*type\s*:\s*''boolean''', as: "-D{{it}}=true"}
          - {use: "{{options}}", match: 'option\s*\(\s*''((?:build[_-]|enable[_-])?tests?)''\s*,\s*type\s*:\s*''feature''', as: "-D{{it}}=enabled"}
    tools: {meson: "*", ninja: "*"}
    setup: meson setup _build {{test_options?}}
    build: meson compile -C _build
    check:
      name: meson test
      run: {if: "{{meson_tests}}", use: meson test -C _build --print-errorlogs --timeout-multiplier 10}
    one_test: meson test -C _build --print-errorlogs NAME

  - name: Autotools
    when: {find: configure.ac}
    setup:
      - unless: {find: configure}
        use:
          - {find: [autogen.sh, bootstrap.sh, bootstrap], first: 1, as: "NOCONFIGURE=1 bash ./{{it}}"}
          - autoreconf --install
      - "[ -e config.status ] || ./configure"
    build: make {{jobs}}
    check:
      name: make check
      run:
        - - {if: "{{automake_tests}}", use: make -k check VERBOSE=1}
          - {read: Makefile.in, match: '(?m)^(check|test) *:', first: 1, as: "make -k {{it}}"}
    one_test: {if: "{{automake_tests}}", use: make -C FOLDER check TESTS=NAME VERBOSE=1}

  # Beside another ecosystem, a Makefile mostly holds shortcuts for that one's commands.
  - name: Make
    when:
      if: "{{makefile}}"
      unless: ["{{tested_otherwise}}", {find: ["*/go.mod", "*/package.json", "*/Cargo.toml", "*/pyproject.toml"], unless: "{{has_sources}}"}]
      use: ["{{make_target}}", "{{has_sources}}"]
    setup: {find: configure, as: ./configure}
    # The first target may be the tests, which are the check's to run.
    build:
      if: "{{has_sources}}"
      use: "{{makefile}}"
      match: '(?m)^(all) *:(?!.*\b(?:test|check))'
      first: 1
      as: make {{jobs}} all
    check:
      name: make {{make_target}}
      run: make -k {{make_target}}
