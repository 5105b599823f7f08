<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="0" skipped="0" tests="1" time="0.141" timestamp="2027-01-02T09:05:29.608950+00:00" hostname="host"><testcase classname="" name="test_b" time="0.000"><error message="collection failure">site-packages/_pytest/python.py:528: in importtestmodule
    mod = import_path(
site-packages/_pytest/pathlib.py:640: in import_path
    importlib.import_module(module_name)
/tools/__init__.py:126: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
&lt;frozen importlib._bootstrap&gt;:1204: in _gcd_import
    ???
&lt;frozen importlib._bootstrap&gt;:1176: in _find_and_load
    ???
&lt;frozen importlib._bootstrap&gt;:1147: in _find_and_load_unlocked
    ???
&lt;frozen importlib._bootstrap&gt;:690: in _load_unlocked
    ???
site-packages/_pytest/assertion/rewrite.py:176: in exec_module
    source_hash, co = _rewrite_test(fn, self.config)
                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
site-packages/_pytest/assertion/rewrite.py:339: in _rewrite_test
    tree = ast.parse(source, filename=strfn)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
/tools/ast.py:50: in parse
    return compile(source, filename, mode, flags,
E     File "/work/repo/test_b.py", line 2
E       ) not code (
E       ^
E   SyntaxError: unmatched ')'</error></testcase></testsuite></testsuites>