node - <<'END'
const assert = require('assert');
const { Emitter } = require('./emitter.js');
const emitter = new Emitter();
const seen = [];
emitter.on('a', (value) => emitter.on('a', () => seen.push('late')) ?? seen.push(value));
emitter.emit('a', 1);
emitter.emit('constructor');
assert.deepStrictEqual(seen, [1]);
END
