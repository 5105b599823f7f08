# shellcheck shell=bash
# For java.c.

# The second tier of the compiler never pays off in so short a run.
quick_jvm() {
  local options="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
  MAVEN_OPTS="$MAVEN_OPTS $options" GRADLE_OPTS="$GRADLE_OPTS $options" "$@"
}

# A build with no sources fetches the plugins and dependencies, and leaves the rest to `build`.
# Surefire fetches its runner only if there is a test, which a linter may in turn refuse.
fetch_for_maven() {
  find . -name pom.xml -printf '%h/src/test/java\n' | while read -r tests; do
    mkdir -p "$tests" && echo 'class EmptyTest {}' >"$tests/EmptyTest.java"
  done
  quick_jvm mvn -B -ntp -q test && return
  find . -name EmptyTest.java -delete
  quick_jvm mvn -B -ntp -q --fail-never test
}

# If `install` could not fetch Surefire's runner, asking for a test that does not exist will.
fetch_test_runner() {
  [ -d ~/.m2/repository/org/apache/maven/surefire/surefire-providers ] ||
    quick_jvm mvn -B -ntp -q test '-Dtest=*#noSuchTest' -Dsurefire.failIfNoSpecifiedTests=false \
      -DfailIfNoTests=false >/dev/null || true
}

# A build script is code, so this one is ours.
probe_maven_central() {
  cat >>build.gradle <<'END'
    repositories { mavenCentral() }
    configurations { probe }
    dependencies { probe 'org.opentest4j:opentest4j:1.3.0' }
    configurations.probe.resolve()
END
  quick_jvm gradle --no-daemon -q help
}

add_plugin_probe() {
  cat >build.gradle <<'END'
    buildscript {
      repositories { gradlePluginPortal() }
      dependencies { classpath('org.gradle:test-retry-gradle-plugin:1.5.8') { transitive = false } }
    }
END
}

# What cannot be resolved without the sources is left to `build`.
fetch_for_gradle() {
  cat >fetch.gradle <<'END'
    allprojects { afterEvaluate { project ->
      def sets = project.configurations.matching { it.name ==~ /test(Compile|Runtime)Classpath|jacocoAgent/ }
      project.tasks.register('fetchForTests') {
        doLast { sets.each { it.incoming.artifactView { lenient = true }.files.files } }
      }
    } }
END
  quick_jvm gradle --no-daemon -q --continue -Dorg.gradle.configuration-cache=false \
    -I fetch.gradle fetchForTests || true
}
