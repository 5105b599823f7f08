Go:
  files: {go.mod: "module m\ngo 1.22\nrequire example.com/a v1.0.0\n", go.sum: "", a/a_test.go: "", Makefile: "test:\n"}
  has: ["parts: Go (go >=1.22).", "download: go mod download", install sees go.sum, "check: go test -v"]
  lacks: [sees a/]

Cargo:
  files: {Cargo.toml: "[package]\n", Cargo.lock: "", build.rs: "", .cargo/config.toml: "", rust-toolchain.toml: ""}
  has: ["parts: Cargo.", "download: fetch_crates_safely\n", install sees Cargo.lock, install sees .cargo/config.toml,
    "check: cargo test --no-fail-fast"]
  lacks: [build.rs, sees rust-toolchain]

Maven:
  files:
    pom.xml: |
      <project><url>https://home.example.com</url>
      <!-- <repositories><repository><url>https://old.example.com</url></repository></repositories> -->
      <repositories><repository><url>https://packages.example.com/m2</url></repository></repositories></project>
    core/pom.xml: ""
    .mvn/extensions.xml: ""
  has: ["parts: Maven (java 17, maven 3).", "visit_urls https://packages.example.com/m2", install sees core/pom.xml,
    --fail-at-end test]
  lacks: [home.example, old.example, download sees]

Gradle:
  files:
    settings.gradle.kts: ""
    app/build.gradle.kts: |
      plugins { kotlin("jvm") version "2.0.0" }
      repositories { maven("https://packages.example.com/m2") }
      publishing {
        repositories { maven("https://upload.example.com/m2") }
      }
    gradle/wrapper/gradle-wrapper.properties: distributionUrl=https\://packages.example.com/gradle-7.6-bin.zip
    gradlew: ""
  has: ["parts: Gradle (java 17, gradle 7).", gradlePluginPortal, packages.example.com/m2, --continue test]
  lacks: [upload.example, download sees, gradlew]

Gradle at a recent language level:
  files: {build.gradle: "java { sourceCompatibility = JavaVersion.VERSION_25 }"}
  has: ["parts: Gradle (java >=25, gradle 8)."]

Gradle at a language level between releases with long-term support:
  files: {build.gradle: "sourceCompatibility = '19'"}
  has: ["parts: Gradle (java 21, gradle 8)."]

Gradle with an old toolchain:
  files: {build.gradle.kts: "kotlin { jvmToolchain(11) }"}
  has: ["parts: Gradle (java 11, gradle 8)."]

Gradle that cannot run on its old toolchain:
  files:
    build.gradle.kts: "kotlin { jvmToolchain(11) }"
    gradle/wrapper/gradle-wrapper.properties: distributionUrl=https\://packages.example.com/gradle-9.1-bin.zip
  has: ["parts: Gradle (java 17, gradle 9)."]

Bundler with RSpec:
  files:
    Gemfile: "source 'https://packages.example.com/'\ngemspec\ngem 'rspec'\n"
    a.gemspec: s.required_ruby_version = '>= 3.1'
    lib/a.rb: ""
    lib/a/version.rb: ""
    spec/a_spec.rb: ""
  has: ["parts: Bundler (ruby >=3.1).", packages.example.com/info/, install sees lib/a/version.rb, bundle exec rspec]
  lacks: [download sees, "download: bundle", sees lib/a.rb]

Bundler with Rake:
  files: {Gemfile: "", Rakefile: "", test/a_test.rb: ""}
  has: [bundle exec rake test]

CMake:
  files:
    CMakeLists.txt: "cmake_minimum_required(VERSION 4.1...4.2)\nproject(a)\noption(A_BUILD_TESTS x OFF)\noption(A_FUZZ_TESTS x OFF)\n"
    tests/CMakeLists.txt: enable_testing()
    lib/CMakeLists.txt: project(lib)
    Makefile: "test:\n"
  has: ["parts: CMake (cmake >=4.1).", "-DA_BUILD_TESTS=ON\n", "check: ctest"]

Meson beside a CMake that has no tests:
  files:
    CMakeLists.txt: project(a)
    meson.build: "project('a')\ntest('t', t)\n"
    meson.options: "option('tests', type: 'feature')"
  has: ["parts: Meson.", -Dtests=enabled, "check: meson test"]

Autotools:
  files: {configure.ac: "", Makefile.am: "", test/Makefile.am: TESTS = a}
  has: ["parts: Autotools.", "setup: autoreconf --install", "check: make -k check"]

Make:
  files: {Makefile: "all: a\ncheck: all\n", a.c: "", src/Makefile: "test:\n"}
  has: ["parts: Make.", "build: make -j\"$(nproc)\"\n", "check: make -k check"]

Make whose first target is the tests:
  files: {Makefile: "test: all\nall: a\n", a.c: ""}
  has: ["build: make -j\"$(nproc)\" all\n"]

Gradle's repository with a name:
  files:
    build.gradle: |
      repositories { maven { name = 'x'; credentials { username = 'a' }; url = 'https://packages.example.com/m2' } }
      subprojects { publishing { repositories { maven { url = 'https://upload.example.com/m2' } } } }
  has: ["visit_urls https://packages.example.com/m2\n"]

a C program with its tests in Python:
  files: {configure.ac: "", a.c: "", requirements.txt: pytest, test/test_a.py: ""}
  changed: [a.c]
  has: ["parts: pip and Autotools.", "build: make -j", check named pytest.]

a Makefile that forwards:
  files: {Makefile: "default: all\n.DEFAULT:\n\tcd src && $(MAKE) $@\n", src/Makefile: "all: a\ntest: a\n", src/a.c: ""}
  has: ["parts: Make.", "build: make -j", "check: make -k test"]

CMake with a switch that is no option:
  files: {CMakeLists.txt: "project(a)\nif (BUILD_TESTING)\nenable_testing()\nendif()\nif(TEST a)\nendif()\n"}
  has: ["unused-cli -DBUILD_TESTING=ON\n", "check: ctest"]

Composer:
  files:
    composer.json: '{"require": {"ext-intl": "*", "ext-mysqli": "*", "ext-json": "*", "ext-$(id)": "*"}, "scripts": {"post-install-cmd": "run-me"}}'
    composer.lock: '{"packages": [{"dist": {"url": "https://packages.example.com/a.zip"}}]}'
    phpunit.xml.dist: ""
  has: ["parts: Composer.", "package: composer\n", "package: php-sqlite3\n", "package: php-intl\n", "package: php-mysql\n", install sees composer.lock,
    visit_urls https://packages.example.com/a.zip, --no-plugins --no-scripts, "check: vendor/bin/phpunit --no-coverage --log-junit"]
  lacks: [download sees, $(id), php-json]

a composer.json that only lists a front-end library:
  files: {composer.json: '{"name": "a/a"}'}
  has: ["parts: none."]

.NET:
  files:
    A.sln: ""
    NuGet.config: '<configuration><packageSources><add key="a" value="https://packages.example.com/index.json"/></packageSources></configuration>'
    src/A/A.csproj: <Project><PropertyGroup><TargetFramework>netstandard2.0</TargetFramework></PropertyGroup></Project>
    test/B/B.csproj: |
      <Project><PropertyGroup><TargetFrameworks>net48;net9.0</TargetFrameworks></PropertyGroup>
      <ItemGroup><PackageReference Include="xunit" /></ItemGroup></Project>
  has: ["parts: .NET (dotnet 9).", visit_urls https://packages.example.com/index.json, install sees test/B/B.csproj,
    "check: dotnet test ./A.sln --framework net9.0"]
  lacks: [download sees]

a Maven plugin with dependencies of its own:
  files:
    pom.xml: |
      <project><build><plugins>
        <plugin><artifactId>a</artifactId><dependencies><dependency/></dependencies></plugin>
        <plugin><artifactId>b</artifactId></plugin>
      </plugins></build></project>
  has: ["install: fetch_for_maven org.apache.maven.plugins:a\n"]
