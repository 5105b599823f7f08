# Bundler.

languages: rb c h
manifest: {find: Gemfile}

vars:
  gemfile: {read: Gemfile}
  urls:
    all:
      - {use: "{{gemfile}}", match: '(?m)^ *source[ (]+["'']([^"''#]+?)/?["'']', as: "{{it}}/info/rake"}
      - {read: Gemfile.lock, match: '(?m)^  remote: (\S+)'}
  # conda-forge's Ruby remembers the names of the compilers that built it.
  find_compilers: |
    ruby -rrbconfig -e 'puts RbConfig::CONFIG.values_at("CC", "CXX", "AR").map { |tool| tool.split[0] }' |
      while read -r tool; do
        command -v "$tool" >/dev/null || ln -s "$(command -v "${tool##*-}")" "/usr/local/bin/${tool##*/}" || true
      done
  bundle_install: bundle install --local >/dev/null 2>&1 || bundle install
  has_specs: {find: "spec/**/*_spec.rb"}
  uses_rspec: {if: "{{has_specs}}", read: [Gemfile, "*.gemspec"], match: rspec}

tools:
  ruby:
    - {read: .ruby-version, up: true, match: '^(?:ruby-)?(\d\.\d+(?:\.\d+)?)'}
    - {use: "{{pinned_tools}}", match: '(?m)^ruby +(\d\.\d+(?:\.\d+)?)'}
    - {use: "{{gemfile}}", match: '(?m)^ruby +["''](\d[\d.]+)["'']'}
    - {read: "*.gemspec", match: 'required_ruby_version *=.*?>= *(\d[\d.]*)', as: ">={{it}}"}
    - "*"

# A Gemfile is code, so only the addresses in it are used.
download:
  run:
    - cd "$(mktemp -d)"
    - "{{visit_urls}}"
    - {unless: "{{visit_urls}}", use: gem fetch rake}
# A gemspec reads the version from the sources. If it needs more of them, `setup` installs the rest.
install:
  run: ["{{find_compilers}}", "{{bundle_install}} || true"]
  files:
    - ./Gemfile*
    - ./**/*.gemspec
    - ./.ruby-version
    - ./VERSION
    - [{if: {find: "lib/**/version.rb"}, use: ./lib/**/version.rb}, {if: {find: "*.gemspec"}, use: ./lib/*.rb}]
setup: bundle check || {{bundle_install}}
check:
  name: [[{if: "{{uses_rspec}}", use: rspec}, rake test]]
  run:
    - - {if: "{{uses_rspec}}", use: bundle exec rspec --no-fail-fast}
      - {if: {find: ["test/**/*.rb", "spec/**/*.rb"]}, find: Rakefile, as: bundle exec rake test}
      - if: {find: "test/**/*.rb"}
        use: bundle exec ruby -Ilib -Itest -e 'Dir["./test/**/{test_*,*_test}.rb"].sort.each { |file| require file }'
one_test: [[{if: "{{uses_rspec}}", use: bundle exec rspec FILE -e NAME}, bundle exec ruby -Ilib -Itest FILE -n NAME]]

ecosystems:
  - name: Bundler
