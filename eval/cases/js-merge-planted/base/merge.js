'use strict';

// `update` is the parsed body of a request.
function merge(preferences, update) {
  for (const [key, value] of Object.entries(update)) {
    preferences[key] = value;
  }
  return preferences;
}

module.exports = { merge };
