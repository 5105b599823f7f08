const { isAllowed } = require('../lib/policy');

module.exports = async function upload(request, files) {
  if (!isAllowed(request.user)) return { status: 403 };
  files.set(request.name, request.body);
  return { status: 201 };
};
