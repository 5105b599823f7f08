# shellcheck shell=bash
# For java.c.

# The second tier of the compiler never pays off in so short a run.
quick_jvm() {
  local options="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
  MAVEN_OPTS="$MAVEN_OPTS $options" GRADLE_OPTS="$GRADLE_OPTS $options" "$@"
}

# A build with empty classes fetches the plugins, dependencies, annotation processors and Surefire's
# runner. If a linter or a generator ends it early, the rest is fetched past them. The arguments are
# plugins with dependencies of their own, which only loading the plugin fetches exactly.
fetch_for_maven() {
  local maven=(quick_jvm mvn -B -ntp -q)
  find . -name pom.xml -printf '%h/src\n' | while read -r sources; do
    mkdir -p "$sources"/{main,test}/java
    echo 'class Empty {}' >"$sources/main/java/Empty.java"
    echo 'class EmptyTest {}' >"$sources/test/java/EmptyTest.java"
  done
  "${maven[@]}" test && return
  "${maven[@]}" --fail-never -Dmaven.compiler.failOnError=false resources:resources \
    compiler:compile@default-compile compiler:testCompile@default-testCompile \
    surefire:test@default-test org.apache.maven.plugins:maven-dependency-plugin:3.8.1:resolve-plugins || true
  for plugin; do "${maven[@]}" --fail-never "$plugin:help" >/dev/null || true; done
  find . -name Empty.java -delete -o -name EmptyTest.java -delete
  "${maven[@]}" --fail-never test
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

# Fetches all but the tools that no test needs. Later steps may be refused the repositories, so they
# keep the versions that were found here, which Gradle would look up again after a day.
fetch_for_gradle() {
  local scripts=${GRADLE_USER_HOME:-$HOME/.gradle}/init.d
  mkdir -p "$scripts" && cat >"$scripts/keep-versions.gradle" <<'END'
    allprojects {
      [configurations, buildscript.configurations]*.configureEach {
        resolutionStrategy.cacheDynamicVersionsFor 365, 'days'
        resolutionStrategy.cacheChangingModulesFor 365, 'days'
      }
    }
END
  cat >fetch.gradle <<'END'
    allprojects { project ->
      def unused = ~/(?i)checkstyle|codenarc|detekt|dokka|javadoc|lint|pmd|spotbugs|spotless/
      project.tasks.register('fetchForTests') { doLast {
        project.configurations.findAll { it.canBeResolved && !(it.name =~ unused) }.each { set ->
          try { set.incoming.artifactView { lenient = true }.files.files } catch (Exception ignored) {}
        }
      } }
    }
END
  quick_jvm gradle --no-daemon -q --continue -Dorg.gradle.configuration-cache=false \
    -I fetch.gradle fetchForTests || true
}
