function denied() {
  return ['mallory'];
}

module.exports = { denied };
