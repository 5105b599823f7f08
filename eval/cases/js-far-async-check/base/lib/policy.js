const { denied } = require('./store');

function isAllowed(user) {
  return !denied().includes(user);
}

module.exports = { isAllowed };
