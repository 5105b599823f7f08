node - <<'END'
const assert = require('assert');
const { hasTag } = require('./tags.js');
assert.deepStrictEqual(['#one', '#two'].map(hasTag), [true, true]);
END
