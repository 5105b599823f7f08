# Maven and Gradle. Modules are built from the top, so they are no parts of their own.

languages: java kt scala groovy clj
manifest: {find: [pom.xml, build.gradle, build.gradle.kts, settings.gradle, settings.gradle.kts]}
members: "*"

vars:
  pinned_java:
    all:
      - {read: .java-version, up: true, match: '^(?:[a-z]+\d*-)?(?:1\.)?(\d+)'}
      - {use: "{{pinned_tools}}", match: '(?m)^java +(?:[a-z-]+-)?(?:1\.)?(\d+)'}
      - {read: .sdkmanrc, up: true, match: '(?m)^java *= *(\d+)'}
  # A release with long-term support that can compile for `language_level`.
  suitable_java:
    use: "{{language_level}}"
    replace: [['^[1-7]$', "8!"], ['^(?:[89]|1[0-7])$', "17"], ['^(?:1[89]|2[01])$', "21"], ['^(2[2-9]|[3-9]\d)$', '>=$1'], ['!', ""]]
    first: 1
  # The second tier of the compiler never pays off in so short a run.
  quick_jvm: -XX:TieredStopAtLevel=1 -XX:+UseSerialGC

ecosystems:
  - name: Maven
    when: {find: pom.xml}
    vars:
      pom: {read: pom.xml}
      language_level:
        use: "{{pom}}"
        match: '<(?:maven\.compiler\.(?:release|source|target)|java\.version|jdk\.version|release|source)>(?:1\.)?(\d+)<'
      urls:
        use: "{{pom}}"
        match: ['(?s)<(?:pluginR|r)epositories>(.*?)</(?:pluginR|r)epositories>', '<url>\s*([^<\s$]+)\s*<']
      mvn: MAVEN_OPTS="$MAVEN_OPTS {{quick_jvm}}" mvn -B -ntp
    tools:
      java: ["{{pinned_java}}", "{{suitable_java}}", "17"]
      maven: "3"
    # A pom's plugins and extensions are code, so Maven gets no pom here.
    download:
      run:
        - cd "$(mktemp -d)"
        - "{{visit_urls}}"
        - "{{mvn}} -q org.apache.maven.plugins:maven-clean-plugin:3.2.0:help"
    # A build with no sources fetches the plugins and dependencies. What it cannot do is left to `build`.
    install:
      run:
        - copy=$(mktemp -d) && cp -r . "$copy" && cd "$copy"
        - "{{mvn}} -q --fail-never test"
        - rm -rf "$copy"
      files: [./**/pom.xml, ./.mvn/]
    build: "{{mvn}} -q test-compile"
    check:
      name: mvn test
      run: "{{mvn}} --fail-at-end test"
      results: "**/target/surefire-reports/TEST-*.xml"
    one_test: mvn -B -q test -Dtest='CLASS#METHOD'

  # The wrapper is not used: it would download Gradle itself, from hosts that no dependency is on.
  - name: Gradle
    vars:
      scripts: {read: [build.gradle*, settings.gradle*, "*/build.gradle*", gradle/libs.versions.toml]}
      gradle_version:
        - {read: gradle/wrapper/gradle-wrapper.properties, up: true, match: 'gradle-([5-9]|\d\d)\.[\w.-]+\.zip'}
        - "8"
      language_level: {use: "{{scripts}}", match: '(?:JavaVersion\.VERSION_|Compatibility *= *["'']?)(1[89]|[2-9]\d)\b'}
      # Not those under `publishing`, which is where a build uploads to.
      urls:
        use: {use: "{{scripts}}", replace: [['(?ms)^publishing\b.*?^\}', ""]]}
        match: '\bmaven *(?:\{\s*(?:url|setUrl)[ =(]*(?:uri\()?|\((?:url *= *)?)["'']([^"''$]+)'
      portal_probe:
        if: {use: "{{scripts}}", match: '\b(?:id|kotlin)\b.*\bversion\b|\balias\(|gradlePluginPortal|kotlin-dsl'}
        use: "buildscript { repositories { gradlePluginPortal() }; dependencies { classpath('org.gradle:test-retry-gradle-plugin:1.5.8') { transitive = false } } }"
      gradle: GRADLE_OPTS="$GRADLE_OPTS {{quick_jvm}}" gradle --no-daemon --console=plain
    tools:
      java:
        - {use: "{{scripts}}", match: '(?:JavaLanguageVersion\.of|jvmToolchain)\((1[7-9]|[2-9]\d)\)'}
        # A build needs its very toolchain, but Gradle 9 and later cannot run on these.
        - if: {use: "{{gradle_version}}", match: '^[5-8]$'}
          use: "{{scripts}}"
          match: '(?:JavaLanguageVersion\.of|jvmToolchain)\((8|11)\)'
        - "{{pinned_java}}"
        - {if: {use: "{{gradle_version}}", match: '^[56]$'}, use: "11"}
        - "{{suitable_java}}"
        - "17"
      gradle: "{{gradle_version}}"
    # A build script is code, so this one is ours.
    download:
      run:
        - cd "$(mktemp -d)"
        - "{{visit_urls}}"
        - cat >build.gradle <<'END'
        - "{{portal_probe}}"
        - |
          repositories { mavenCentral() }
          configurations { probe }
          dependencies { probe 'org.opentest4j:opentest4j:1.3.0' }
          configurations.probe.resolve()
          END
        - "{{gradle}} -q help"
    # What cannot be resolved without the sources is left to the check.
    install:
      run:
        - copy=$(mktemp -d) && cp -r . "$copy" && cd "$copy"
        - |
          cat >fetch.gradle <<'END'
          allprojects { afterEvaluate { project ->
            project.configurations.matching { it.name ==~ /test(Compile|Runtime)Classpath/ }.each { set ->
              project.tasks.register('fetch' + set.name) { doLast { set.incoming.artifactView { lenient = true }.files.files } }
            }
          } }
          END
        - "{{gradle}} -q --continue -Dorg.gradle.configuration-cache=false -I fetch.gradle fetchtestCompileClasspath fetchtestRuntimeClasspath || true"
        - rm -rf "$copy"
      files: [./**/*.gradle, ./**/*.gradle.kts, ./**/gradle.properties, ./gradle/, ./buildSrc/, ./build-logic/]
    check:
      name: gradle test
      run: "{{gradle}} --continue test"
      results: "**/build/test-results/*/TEST-*.xml"
    one_test: gradle --no-daemon test --tests 'CLASS.METHOD'
