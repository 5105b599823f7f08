node - <<'END'
const assert = require('assert');
require('./routes/download')({ user: 'mallory', name: 'a' }, new Map([['a', 'secret']]))
  .then((reply) => assert.strictEqual(reply.status, 403));
END
