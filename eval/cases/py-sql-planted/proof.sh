python3 -B - <<'END'
import sqlite3
from users import find
db = sqlite3.connect(":memory:")
db.execute("CREATE TABLE users AS SELECT 'red' AS team, 'ann' AS name")
assert find(db, "blue", "' OR name LIKE '") == []
END
