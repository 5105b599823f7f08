<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="5" failures="2" errors="0" time="0.020522138">
    <testsuite name="test/a.test.js" timestamp="2026-12-25T19:43:27.837Z" hostname="host" tests="4" failures="1" errors="0" skipped="1" time="0.020522138">
        <testcase classname="test/a.test.js" name="sums &gt; adds" time="0.001069984">
        </testcase>
        <testcase classname="test/a.test.js" name="sums &gt; old" time="0.014994603">
            <failure message="old is wrong" type="AssertionError">
AssertionError: old is wrong

- Expected
+ Received

- 2
+ 1

 ❯ test/a.test.js:5:28
            </failure>
        </testcase>
        <testcase classname="test/a.test.js" name="sums &gt; later" time="0">
            <skipped/>
        </testcase>
        <testcase classname="test/a.test.js" name="sums &gt; deep &gt; fresh" time="0.00163334">
            <system-out>
some noise

            </system-out>
        </testcase>
    </testsuite>
    <testsuite name="test/b.test.js" timestamp="2026-12-25T19:43:27.879Z" hostname="host" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="test/b.test.js" name="test/b.test.js" time="0">
            <failure message="Failed to parse source for import analysis because the content contains invalid JS syntax. If you are using JSX, make sure to name the file with the .jsx or .tsx extension." type="Error">
Error: Failed to parse source for import analysis because the content contains invalid JS syntax. If you are using JSX, make sure to name the file with the .jsx or .tsx extension.
  Plugin: vite:import-analysis
  File: /work/repo/test/b.test.js:2:0
  1  |  import assert from &apos;assert&apos;;
  2  |  ) not code (
     |  ^
  3  |  it(&apos;other&apos;, () =&gt; {  });
  4  |  
 ❯ TransformPluginContext._formatLog node_modules/vite/dist/node/chunks/config.js:29250:43
 ❯ TransformPluginContext.error node_modules/vite/dist/node/chunks/config.js:29247:14
 ❯ TransformPluginContext.transform node_modules/vite/dist/node/chunks/config.js:27333:10
 ❯ EnvironmentPluginContainer.transform node_modules/vite/dist/node/chunks/config.js:29048:14
 ❯ loadAndTransform node_modules/vite/dist/node/chunks/config.js:22914:26
            </failure>
        </testcase>
    </testsuite>
</testsuites>
