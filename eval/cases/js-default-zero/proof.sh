node - <<'END'
const assert = require('assert');
const { withDefaults } = require('./options.js');
assert.strictEqual(withDefaults({ retries: 0 }).retries, 0);
END
