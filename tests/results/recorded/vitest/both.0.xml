<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="5" failures="2" errors="0" time="0.044709225">
    <testsuite name="test/a.test.js" timestamp="2026-12-25T19:43:17.170Z" hostname="host" tests="4" failures="2" errors="0" skipped="1" time="0.037069391">
        <testcase classname="test/a.test.js" name="sums &gt; adds" time="0.001520158">
        </testcase>
        <testcase classname="test/a.test.js" name="sums &gt; old" time="0.020755486">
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
        <testcase classname="test/a.test.js" name="sums &gt; deep &gt; fresh" time="0.006792466">
            <system-out>
some noise

            </system-out>
            <failure message="fresh is wrong" type="AssertionError">
AssertionError: fresh is wrong

- Expected
+ Received

- 2
+ 1

 ❯ test/a.test.js:8:59
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="test/b.test.js" timestamp="2026-12-25T19:43:17.215Z" hostname="host" tests="1" failures="0" errors="0" skipped="0" time="0.007639834">
        <testcase classname="test/b.test.js" name="other" time="0.004819579">
        </testcase>
    </testsuite>
</testsuites>
