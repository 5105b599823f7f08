const ids = require('./ids');

function selected(query) {
  return query.split(',').map(ids.parseId).filter(Boolean);
}

function remove(items, query) {
  for (const id of selected(query)) items.delete(id);
}

module.exports = { selected, remove };
