const { parseId } = require('./ids');

function resolve(path) {
  const [, kind, id] = path.split('/');
  return kind === 'item' ? parseId(id) : null;
}

module.exports = { resolve };
