'use strict';

function isDirty(draft) {
  return draft.text !== draft.savedText;
}

// Resolves when every draft is stored, so that the window may close.
async function saveAll(drafts, store) {
  for (const draft of drafts.filter(isDirty)) {
    await store.put(draft.id, draft.text);
    draft.savedText = draft.text;
  }
}

module.exports = { saveAll };
