<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="https://example.com/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://example.com/surefire/maven-surefire-plugin/xsd/surefire-test-report-3.0.xsd" version="3.0" name="demo.ZebraTest" time="0.007" tests="1" errors="0" skipped="0" failures="0">
  <properties/>
  <testcase name="other" classname="demo.ZebraTest" time="0.001"/>
</testsuite>