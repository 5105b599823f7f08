node - <<'END'
const assert = require('assert');
const { pageOf, parseQuery } = require('./query.js');
assert.deepStrictEqual(parseQuery('tag=a&tag=b').get('tag'), ['a', 'b']);
assert.deepStrictEqual(['', 'page=2&page=3'].map(pageOf), [1, 3]);
END
