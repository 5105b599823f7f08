const guard = require('./guard');

module.exports = guard((request, files) => ({ status: 200, body: files.get(request.name) }));
