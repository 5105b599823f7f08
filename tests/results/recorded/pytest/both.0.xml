<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="2" skipped="1" tests="5" time="0.027" timestamp="2027-01-02T09:05:28.824719+00:00" hostname="host"><testcase classname="test_a" name="test_adds" time="0.000" /><testcase classname="test_a" name="test_old" time="0.000"><failure message="AssertionError: old is wrong&#10;assert 1 == 2">&gt;   def test_old(): assert 1 == 2, "old is wrong"
                    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
E   AssertionError: old is wrong
E   assert 1 == 2

test_a.py:3: AssertionError</failure></testcase><testcase classname="test_a" name="test_later" time="0.000"><skipped type="pytest.skip" message="not yet">/work/repo/test_a.py:4: not yet</skipped></testcase><testcase classname="test_a.TestDeep" name="test_fresh[a - b]" time="0.000"><failure message="AssertionError: fresh is wrong&#10;assert 1 == 2">self = &lt;test_a.TestDeep object at 0x7f83d5636210&gt;, text = 'a - b'

    @pytest.mark.parametrize("text", ["a - b"])
    def test_fresh(self, text):
        print("some noise")
&gt;       assert 1 == 2, "fresh is wrong"
E       AssertionError: fresh is wrong
E       assert 1 == 2

test_a.py:10: AssertionError</failure></testcase><testcase classname="test_b" name="test_other" time="0.000" /></testsuite></testsuites>