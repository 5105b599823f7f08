<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="sums" time="0.008126" disabled="0" errors="0" tests="4" failures="1" skipped="1" hostname="host">
		<testcase name="adds" time="0.001280" classname="test" file="/work/repo/test/a.test.js"/>
		<testcase name="old" time="0.001183" classname="test" file="/work/repo/test/a.test.js" failure="old is wrong">
			<failure type="testCodeFailure" message="old is wrong">
Error [ERR_TEST_FAILURE]: old is wrong
    at async Promise.all (index 0) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: old is wrong
      at TestContext.&lt;anonymous> (/work/repo/test/a.test.js:6:28)
      at Test.runInAsyncScope (node:async_hooks:227:14)
      at Test.run (node:internal/test_runner/test:1306:25)
      at Suite.processPendingSubtests (node:internal/test_runner/test:897:18)
      at Test.postRun (node:internal/test_runner/test:1447:19)
      at Test.run (node:internal/test_runner/test:1372:12)
      at async Promise.all (index 0)
      at async Suite.run (node:internal/test_runner/test:1771:7)
      at async startSubtestAfterBootstrap (node:internal/test_runner/harness:385:3) {
    generatedMessage: false,
    code: 'ERR_ASSERTION',
    actual: 1,
    expected: 2,
    operator: '==',
    diff: 'simple'
  }
}
			</failure>
		</testcase>
		<testcase name="later" time="0.000316" classname="test" file="/work/repo/test/a.test.js">
			<skipped type="skipped" message="true"/>
		</testcase>
		<testsuite name="deep" time="0.002908" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="host">
			<testcase name="fresh" time="0.002670" classname="test" file="/work/repo/test/a.test.js"/>
		</testsuite>
	</testsuite>
	<testcase name="test/b.test.js" time="0.129805" classname="test" file="/work/repo/test/b.test.js" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<!-- tests 5 -->
	<!-- suites 2 -->
	<!-- pass 2 -->
	<!-- fail 2 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 0 -->
	<!-- duration_ms 369.959712 -->
</testsuites>
