python3 -B - <<'END'
from iterate import chunks
assert list(chunks(range(5), 2)) == [[0, 1], [2, 3], [4]]
assert list(chunks([], 2)) == [] and list(chunks([[], []], 1)) == [[[]], [[]]]
END
