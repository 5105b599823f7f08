node - <<'END'
const assert = require('assert');
const { saveAll } = require('./drafts.js');
const draft = { id: 1, text: 'new', savedText: '' };
const store = { put: () => new Promise((resolve) => setTimeout(resolve, 1)) };
saveAll([draft], store).then(() => assert.strictEqual(draft.savedText, 'new'));
END
