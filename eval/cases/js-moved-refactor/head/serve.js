const { parseRange } = require("./range");

function serve(body, header) {
  if (!header) return { status: 200, body };
  const range = parseRange(header, body.length);
  if (!range) return { status: 416, body: "" };
  return { status: 206, body: body.slice(range.start, range.end + 1) };
}

module.exports = { serve };
