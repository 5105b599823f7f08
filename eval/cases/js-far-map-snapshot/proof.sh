node - <<'END'
const assert = require('assert');
const carts = require('./src/cart');
const { save, load } = require('./src/session');
const storage = new Map();
const session = load(storage, 'ann');
carts.add(session.basket, 'tea', 2);
save(storage, session);
assert.deepStrictEqual(carts.entries(load(storage, 'ann').basket), [['tea', 2]]);
END
