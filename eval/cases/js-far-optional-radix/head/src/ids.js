function parseId(text, radix = 10) {
  const id = Number.parseInt(text, radix);
  return id > 0 ? id : null;
}

module.exports = { parseId };
