'use strict';

function findTags(text) {
  return text.match(/#[a-z]+/g) ?? [];
}

function countTags(text) {
  return findTags(text).length;
}

function hasTag(text) {
  return /#[a-z]+/.test(text);
}

module.exports = { countTags, findTags, hasTag };
