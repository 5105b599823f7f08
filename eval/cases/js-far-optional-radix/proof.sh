node - <<'END'
const assert = require('assert');
assert.deepStrictEqual(require('./src/batch').selected('10,11,12'), [10, 11, 12]);
END
