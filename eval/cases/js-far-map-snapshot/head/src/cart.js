const create = () => ({ coupon: null, lines: new Map() });

function add(cart, sku, count) {
  cart.lines.set(sku, (cart.lines.get(sku) ?? 0) + count);
}

const entries = (cart) => Array.from(cart.lines);

module.exports = { create, add, entries };
