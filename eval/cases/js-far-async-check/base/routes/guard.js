const policy = require('../lib/policy');

const checks = [(request) => Boolean(request.user), (request) => policy.isAllowed(request.user)];

module.exports = (handler) => async (request, files) =>
  checks.every((check) => check(request)) ? handler(request, files) : { status: 403 };
