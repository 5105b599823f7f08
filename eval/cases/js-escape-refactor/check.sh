node - <<'END'
const assert = require('assert');
const { escapeHtml } = require('./escape.js');
for (let i = 0; i < 2; i++) assert.strictEqual(escapeHtml(`<'&amp;">`), '&lt;&#39;&amp;amp;&quot;&gt;');
END
