<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="5"
	failures="2"
	disabled="0"
	skipped="1"
	hostname=""
	time="0"
	timestamp="2026-12-25T19:44:42"
	>
	<testcase name="adds" classname="adds" time="0.00191612" status="run">
		<system-out></system-out>
	</testcase>
	<testcase name="old" classname="old" time="0.00160845" status="fail">
		<failure message=""/>
		<system-out>old is wrong
</system-out>
	</testcase>
	<testcase name="later" classname="later" time="0.00136903" status="notrun">
		<skipped message="SKIP_RETURN_CODE=77"/>
		<system-out></system-out>
	</testcase>
	<testcase name="fresh" classname="fresh" time="0.00137594" status="fail">
		<failure message=""/>
		<system-out>fresh is wrong
</system-out>
	</testcase>
	<testcase name="other" classname="other" time="0.00132821" status="run">
		<system-out></system-out>
	</testcase>
</testsuite>
