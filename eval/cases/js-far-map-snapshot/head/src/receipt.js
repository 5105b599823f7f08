const { entries } = require('./cart');

const receipt = (cart) => entries(cart).map(([sku, count]) => `${count} x ${sku}`);
const isEmpty = (cart) => cart.lines.size === 0;

module.exports = { receipt, isEmpty };
