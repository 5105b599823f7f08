'use strict';

function isDirty(draft) {
  return draft.text !== draft.savedText;
}

// Resolves when every draft is stored, so that the window may close.
async function saveAll(drafts, store) {
  await drafts.filter(isDirty).forEach(async (draft) => {
    await store.put(draft.id, draft.text);
    draft.savedText = draft.text;
  });
}

module.exports = { isDirty, saveAll };
