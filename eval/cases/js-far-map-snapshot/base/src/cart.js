const create = () => ({ coupon: null, lines: {} });

function add(cart, sku, count) {
  cart.lines[sku] = (cart.lines[sku] ?? 0) + count;
}

const entries = (cart) => Object.entries(cart.lines);

module.exports = { create, add, entries };
