<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="4" failures="1" errors="0" time="1.035">
  <testsuite name="sums" errors="0" failures="1" skipped="1" timestamp="2026-12-25T19:42:51" time="0.544" tests="4">
    <testcase classname="sums adds" name="sums adds" time="0.003">
    </testcase>
    <testcase classname="sums old" name="sums old" time="0.003">
      <failure>assert.equal(received, expected)

Expected value to be equal to:
  2
Received:
  1

Message:
  old is wrong
    at Object.equal (/work/repo/test/a.test.js:5:28)
    at Promise.finally.completed (/tools/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/tools/jestAdapterInit.js:1774:10)
    at _callCircusTest (/tools/jestAdapterInit.js:1167:40)
    at _runTestInContext (/tools/jestAdapterInit.js:1103:3)
    at runTestWithContext (/tools/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/tools/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/tools/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/tools/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/tools/jestAdapterInit.js:824:5)
    at run (/tools/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/tools/jestAdapterInit.js:2300:21)
    at jestAdapter (/tools/runner.js:111:19)
    at runTestInternal (/tools/index.js:247:16)
    at runTest (/tools/index.js:315:7)</failure>
    </testcase>
    <testcase classname="sums later" name="sums later" time="0">
      <skipped/>
    </testcase>
    <testcase classname="sums deep fresh" name="sums deep fresh" time="0.006">
    </testcase>
  </testsuite>
</testsuites>