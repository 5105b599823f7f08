function parseId(text) {
  const id = Number.parseInt(text, 10);
  return id > 0 ? id : null;
}

module.exports = { parseId };
