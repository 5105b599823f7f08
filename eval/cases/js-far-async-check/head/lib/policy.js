const { denied } = require('./store');

async function isAllowed(user) {
  return !(await denied()).includes(user);
}

module.exports = { isAllowed };
