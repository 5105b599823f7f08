const { parseId } = require('./ids');

function resolve(path) {
  const [, kind, id] = path.split('/');
  if (kind === 's') return parseId(id, 36);
  return kind === 'item' ? parseId(id) : null;
}

module.exports = { resolve };
