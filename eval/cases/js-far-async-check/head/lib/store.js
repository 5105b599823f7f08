let loading;

function denied() {
  loading ??= Promise.resolve(['mallory']);
  return loading;
}

module.exports = { denied };
