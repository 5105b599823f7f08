'use strict';

function findTags(text) {
  return text.match(TAG) ?? [];
}

function countTags(text) {
  return findTags(text).length;
}

const TAG = /#[a-z]+/g;

function hasTag(text) {
  return TAG.test(text);
}

module.exports = { countTags, findTags, hasTag };
