<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="https://example.com/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://example.com/surefire/maven-surefire-plugin/xsd/surefire-test-report-3.0.xsd" version="3.0" name="demo.SumsTest" time="0.211" tests="4" errors="1" skipped="1" failures="1">
  <properties/>
  <testcase name="old" classname="demo.SumsTest" time="0.064">
    <failure message="old is wrong ==&gt; expected: &lt;1&gt; but was: &lt;2&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: old is wrong ==> expected: <1> but was: <2>
	at org.junit.jupiter.api.AssertionFailureBuilder.build(AssertionFailureBuilder.java:151)
	at org.junit.jupiter.api.AssertionFailureBuilder.buildAndThrow(AssertionFailureBuilder.java:132)
	at org.junit.jupiter.api.AssertEquals.failNotEqual(AssertEquals.java:197)
	at org.junit.jupiter.api.AssertEquals.assertEquals(AssertEquals.java:150)
	at org.junit.jupiter.api.Assertions.assertEquals(Assertions.java:563)
	at demo.SumsTest.old(SumsTest.java:5)
	at java.base/java.lang.reflect.Method.invoke(Method.java:569)
	at java.base/java.util.ArrayList.forEach(ArrayList.java:1511)
	at java.base/java.util.ArrayList.forEach(ArrayList.java:1511)
]]></failure>
  </testcase>
  <testcase name="adds" classname="demo.SumsTest" time="0.008"/>
  <testcase name="fresh" classname="demo.SumsTest" time="0.008">
    <error message="fresh is wrong" type="java.lang.IllegalStateException"><![CDATA[java.lang.IllegalStateException: fresh is wrong
	at demo.SumsTest.fresh(SumsTest.java:6)
	at java.base/java.lang.reflect.Method.invoke(Method.java:569)
	at java.base/java.util.ArrayList.forEach(ArrayList.java:1511)
	at java.base/java.util.ArrayList.forEach(ArrayList.java:1511)
]]></error>
  </testcase>
  <testcase name="later" classname="demo.SumsTest" time="0.0">
    <skipped message="void demo.SumsTest.later() is @Disabled"/>
  </testcase>
</testsuite>