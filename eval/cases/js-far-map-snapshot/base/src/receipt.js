const { entries } = require('./cart');

const receipt = (cart) => entries(cart).map(([sku, count]) => `${count} x ${sku}`);
const isEmpty = (cart) => Object.keys(cart.lines).length === 0;

module.exports = { receipt, isEmpty };
