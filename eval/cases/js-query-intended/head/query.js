'use strict';

function parseQuery(text) {
  const query = new Map();
  for (const [name, value] of new URLSearchParams(text)) {
    if (!query.has(name)) query.set(name, []);
    query.get(name).push(value);
  }
  return query;
}

function pageOf(text) {
  return Number(parseQuery(text).get('page')?.at(-1) ?? 1);
}

module.exports = { pageOf, parseQuery };
