node - <<'END'
const assert = require('assert');
const { merge } = require('./merge.js');
merge({}, JSON.parse('{"__proto__": {"admin": true}}'));
assert.strictEqual({}.admin, undefined);
END
