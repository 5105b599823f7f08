'use strict';

function parseQuery(text) {
  return new Map(new URLSearchParams(text));
}

function pageOf(text) {
  return Number(parseQuery(text).get('page') ?? 1);
}

module.exports = { pageOf, parseQuery };
