node - <<'END'
const assert = require('assert');
const { median } = require('./stats.js');
if (!median) process.exit(125);
assert.strictEqual(median([9, 10, 100]), 10);
END
