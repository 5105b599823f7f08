# npm, pnpm and Yarn.

languages: js jsx mjs cjs ts tsx mts cts vue svelte astro coffee
manifest:
  - {read: package.json, json: [scripts, dependencies, devDependencies, workspaces]}
  - {find: pnpm-workspace.yaml}
members: "{{member_globs}}"
members_are_parts: true
stands_alone: {find: [package-lock.json, pnpm-lock.yaml, yarn.lock]}

vars:
  package: {read: package.json}
  manager_field: {read: package.json, up: true, json: packageManager}
  member_globs:
    all:
      - {use: "{{package}}", json: [workspaces, workspaces.packages]}
      - read: pnpm-workspace.yaml
        match: ['(?m)^packages:(.*+(?:\n[ #-].*+|\n$)*+)', '(?m)(?:^ *- +|[\[,] *)["'']?([^\s"'',\]#]+)']
    drop: '^(?:nohoist|\.)$'
    replace: [['^(!?)(?:\./)?(.*?)/?$', $1/$2]]
    match: '^[^{}]{1,200}$'
  dependencies:
    use: "{{package}}"
    json: [dependencies, devDependencies]
    match: '^(?:@[\w.-]+/)?\w[\w.-]*$'
  registry_settings:
    read: .npmrc
    match: '(?m)^ *((?:@[\w.-]+:)?registry *= *["'']?https?://[^\s$]++) *$'
  own_scopes: {use: "{{registry_settings}}", match: '^@[\w.-]+'}
  urls:
    all:
      - {read: [package-lock.json, npm-shrinkwrap.json], match: '"resolved": *"([^"]++)'}
      - {read: yarn.lock, match: '(?m)^  (?:resolved "?|resolution: ".[^@]*+@)((?:git\+)?http[^\s"]++)'}
      - {read: pnpm-lock.yaml, match: '[{ ](?:tarball|repo): (http[^\s,}]++)'}
      - {read: .yarnrc.yml, match: '(?m)^ *npmRegistryServer: *["'']?([^\s"''$]++)'}
      - {read: .yarnrc, match: '(?m)^"?(?:@[\w.-]+:)?registry"? +"?([^\s"$]++)'}

  # Hooks and further commands that lint would fail the check, or stop it, for no test's fault.
  test_and_hooks: {use: "{{package}}", json: [scripts.pretest, scripts.test], drop: no test specified}
  plain_test: {use: "{{tests_only}}", if: {use: "{{package}}", json: scripts.test}}
  tests_only:
    use: {use: "{{test_and_hooks}}", join: " && "}
    replace:
      - - >-
          (?x)(?:^|&&)\ * (?:(?:npm|pnpm|yarn|npx)\ (?:run(?:-script)?\ |exec\ )?(?:-s\ |--silent\ )?)?
          (?:[\w:-]*lint[\w:-]*|xo|standard|semistandard|prettier[\w:-]*|biome|jshint|jscs|tsd|knip
          |(?:test:|check:)?(?:format|fmt|style|size)[\w:-]*|audit|echo|exit)(?=\ |$|&)[^&;|]*+(?=&&|$)
        - ""
      - ['^ *&& *| +$', ""]
      - [' *&& *', " && "]
      - ['\bvitest (?:dev|watch)\b', vitest run]
      - [' (?:--watch(?:All)?|--bail|--fail-fast)(?:[= ](?:true|\d+))?(?= |$)', ""]
  test_is_not_plain:
    - {use: "{{package}}", json: scripts.posttest}
    - {use: {all: ["{{test_and_hooks}}"], join: " && "}, drop: '^{{tests_only}}$'}
  test_command:
    - {if: "{{plain_test}}", unless: "{{test_is_not_plain}}", use: "{{manager}} test"}
    - {if: "{{plain_test}}", use: "{{tests_only}}", quote: true, as: "{{shell}} {{it}}"}
    - use: "{{package}}"
      json: scripts
      match: '^(?:test[:-](?:unit|only|node|ci)|tests-only|unit|tests)$'
      first: 1
      as: "{{manager}} run {{it}}"
    - {use: "{{dependencies}}", unless: "{{member_globs}}", match: '^(?:jest|vitest|mocha|ava)$', first: 1, as: "{{run_program}} {{it}}"}
    - {if: {use: "{{test_sources}}", match: 'node:test'}, unless: "{{member_globs}}", use: node --test}
  bin_shell: PATH="$PWD/node_modules/.bin:$PWD/{{root}}/node_modules/.bin:$PATH" sh -c
  shell: "{{bin_shell}}"
  run_program: npx
  test_sources:
    read:
      find: ["test.*[jt]s", "test/**/*.*[jt]s", "tests/**/*.*[jt]s", "**/*.test.*[jt]s"]
      drop: '[*?[]|bench|fixture'
  has_build: {use: "{{package}}", json: scripts.build}
  tests_need_build:
    - {use: "{{test_sources}}", match: '(?:from |require\()["''](?:\.{1,2}/?|(?:\.{1,2}/)+(?:dist|build|lib|out)\b[^"'']*|{{package_name}})["'']'}
    - {use: "{{test_and_hooks}}", match: '\b(?:dist|build|out)/'}
  package_name: {use: "{{package}}", json: name}

  # A manifest's own scripts need the sources, so they are hidden here and run in `setup`.
  hide_scripts: |
    manifests=$(mktemp)
    find . -name node_modules -prune -o -name package.json -print0 | tar -cf "$manifests" --null -T -
    trap 'tar -xf "$manifests"' EXIT
    tar -tf "$manifests" | while read -r file; do
      text=$(jq 'del(.scripts)' "$file") && printf '%s\n' "$text" >"$file" || true
    done
  install_hooks:
    unless: "{{member}}"
    use: "{{package}}"
    json: scripts
    match: '^(?:install|postinstall|prepare)$'
  member_manifests: {use: "{{member_globs}}", drop: '^!', as: ".{{it}}/package.json"}
  member_hooks:
    read: "{{member_manifests}}"
    json: scripts
    match: '^(?:postinstall|prepare)$'
    unique: .+
  run_in_members: npm run --workspaces --if-present

tools:
  node:
    - use: {read: [.nvmrc, .node-version], up: true}
      match: '(?m)^[ \t]*([^\s#]+)'
      replace:
        - ['^v|\.x', ""]
        - ['(?i)^lts/gallium$', "16"]
        - ['(?i)^lts/hydrogen$', "18"]
        - ['(?i)^lts/iron$', "20"]
        - ['(?i)^lts/jod$', "22"]
        - ['(?i)^lts/krypton$', "24"]
        - ['(?i)^(?:lts(?:/.*)?|node|stable|latest)$', "22|24|26"]
    - {use: "{{pinned_tools}}", match: '(?m)^node(?:js)? +v?(\d[\d.]*)'}
    - {use: "{{package}}", json: volta.node}
    # `engines` is about the project's users. Its development tools often need more.
    - {use: "{{workflows}}", match: '(?m)^ *node-version: *["'']?(2[2-9]|[3-9]\d)\b', first: 1}
    - {if: {use: "{{manager_field}}", match: '^pnpm@(?:1[1-9]|[2-9]\d)\.'}, use: "22|24|26"}
    - use: "{{package}}"
      json: [devEngines.runtime.version, engines.node]
      # From npm's ranges to conda's, in which a bare number means all that start with it.
      replace:
        - ['\bv(?=\d)|\.[xX*]\b|\.\*', ""]
        - ['([\d.]+) +- +([\d.]+)', '>=$1 <=$2']
        - ['(?<=[<>=^~]) +|^ +| +$', ""]
        - ['(?<![<>])=', ""]
        - ['\^(\d+)([\d.]*)', '$1 >=$1$2']
        - ['~(\d+(?:\.\d+)?)([\d.]*)', '$1 >=$1$2']
        - ['<=(\d+)(?![\d.])', <=$1.999]
        - [' *\|\| *', "|"]
        - [' +', ","]
    - "*"

# Nothing is installed here, as even with --ignore-scripts a dependency from git gets built. Nor is
# any file of the project present: .npmrc can name programs, so only its registries are copied.
download:
  run:
    - cd "$(mktemp -d)"
    - "{{visit_urls}}"
    - {if: "{{install_manager}}", use: npm pack --silent --ignore-scripts --fetch-retries=0 ms || true}
    - {use: "{{registry_settings}}", quote: true, as: "echo {{it}} >>.npmrc"}
    - use: "{{dependencies}}"
      match: '^{{own_scopes}}/.*'
      unique: '^[^/]+'
      as: npm pack --silent --ignore-scripts --fetch-retries=0 {{it}}@latest || true
    - - use: "{{dependencies}}"
        drop: '^{{own_scopes}}/'
        first: 1
        as: npm pack --silent --ignore-scripts {{it}}@latest || npm pack --ignore-scripts --fetch-retries=0 ms
      - npm pack --ignore-scripts --fetch-retries=0 ms

install:
  run:
    - if: ["{{dependencies}}", "{{member_globs}}", "{{install_manager}}", {use: "{{package}}", json: [optionalDependencies, peerDependencies]}]
      all: ["{{install_manager}}", "{{hide_scripts}}", "{{install_command}}"]
  files:
    - ./package.json
    - "{{member_manifests}}"
    - "{{manager_files}}"
    - ./.npmrc
    - ./patches/
    - ./**/*.tgz

setup:
  - {use: "{{install_hooks}}", as: "{{manager}} run {{it}}"}
  - {use: "{{member_hooks}}", as: "{{run_in_members}} {{it}}"}
build:
  # A member builds itself, so the workspace's build of them all belongs to its own check.
  - {if: "{{member}}", use: "{{member_build}}"}
  - if: "{{has_build}}"
    unless: ["{{member_globs}}", "{{member}}"]
    use: {if: "{{tests_need_build}}", use: "{{manager}} run build"}
env: [CI=true, HUSKY=0]
check:
  name: "{{manager}} test"
  run:
    - if: "{{test_command}}"
      all:
        - {if: "{{member_globs}}", use: {if: "{{has_build}}", use: "{{manager}} run build"}}
        - "{{test_command}}"
one_test:
  - - {if: {use: "{{dependencies}}", match: '^vitest$'}, use: "{{run_program}} vitest run FILE -t NAME"}
    - {if: {use: "{{dependencies}}", match: '^jest$'}, use: "{{run_program}} jest FILE -t NAME"}
    - {if: {use: "{{dependencies}}", match: '^mocha$'}, use: "{{run_program}} mocha FILE -g NAME"}
    - {if: {use: "{{dependencies}}", match: '^ava$'}, use: "{{run_program}} ava FILE -m NAME"}
    - node --test FILE

# npm installs the other managers, because it has every version of them.
ecosystems:
  - name: pnpm
    when: [{use: "{{manager_field}}", match: ^pnpm@}, {find: [pnpm-lock.yaml, pnpm-workspace.yaml]}]
    vars:
      manager: pnpm
      manager_version:
        - {use: "{{manager_field}}", match: '^pnpm@(\d+\.\d+\.\d+(?:-[\w.]+)?)'}
        - {if: {read: pnpm-lock.yaml, match: '^lockfileVersion: .?5'}, use: "7"}
        - {if: {read: pnpm-lock.yaml, match: '^lockfileVersion: .?6'}, use: "8"}
        - "10"
      install_manager: npm install --global --prefix /usr/local --no-audit --no-fund pnpm@{{manager_version}}
      install_command: pnpm install --no-frozen-lockfile --reporter=append-only
      manager_files: {all: [./pnpm-lock.yaml, ./pnpm-workspace.yaml, ./.pnpmfile.*]}
      run_in_members: pnpm --recursive --if-present run
      member_build: pnpm --filter '{.}...' --if-present run build

  - name: Yarn
    when: [{use: "{{manager_field}}", match: ^yarn@}, {find: yarn.lock}]
    vars:
      manager: yarn
      # Yarn 2 and later.
      modern:
        - {read: yarn.lock, up: true, match: '(?m)^__metadata:'}
        - {use: "{{manager_field}}", match: '^yarn@[2-9]'}
      manager_package:
        - {if: {find: .yarn/releases/*}, use: yarn@1}
        - {use: "{{manager_field}}", match: '^yarn@([4-9]\.\d+\.\d+)', as: "@yarnpkg/cli-dist@{{it}}"}
        - {if: {read: yarn.lock, match: '(?m)^__metadata:\n  version: [4-6]$'}, use: "@yarnpkg/cli-dist@3"}
        - {if: "{{modern}}", use: "@yarnpkg/cli-dist@4"}
        - yarn@1
      install_manager: npm install --global --prefix /usr/local --no-audit --no-fund {{manager_package}}
      # Yarn's own default registry is another host than npm's, which is the one that was learned.
      install_command:
        - if: "{{modern}}"
          all:
            - unless: {read: .yarnrc.yml, match: '(?m)^npmRegistryServer:'}
              use: yarn config set --home npmRegistryServer "$(npm config get registry)"
            - yarn install --no-immutable
        - all:
            - unless: {read: .yarnrc, match: '(?m)^"?registry'}
              use: echo "registry \"$(npm config get registry)\"" >>~/.yarnrc
            - yarn install --non-interactive --no-progress --ignore-engines --pure-lockfile --network-timeout 600000
      manager_files: {all: [./yarn.lock, ./.yarnrc, ./.yarnrc.yml, ./.yarn/]}
      shell: [{if: "{{modern}}", use: yarn exec}, "{{bin_shell}}"]
      run_program: yarn
      run_in_members: [{if: "{{modern}}", use: yarn workspaces foreach --all --topological run}, npm run --workspaces --if-present]
      member_build: {if: "{{has_build}}", use: yarn run build}

  - name: npm
    vars:
      manager: npm
      install_command:
        - if: {find: [package-lock.json, npm-shrinkwrap.json]}
          use: npm ci --no-audit --no-fund || npm install --no-audit --no-fund --no-save
        - npm install --no-audit --no-fund --no-package-lock
      manager_files: {all: [./package-lock.json, ./npm-shrinkwrap.json]}
      member_build: {if: "{{has_build}}", use: npm run build}
