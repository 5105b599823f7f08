const carts = require('./cart');

const start = (user) => ({ user, basket: carts.create() });
const save = (storage, session) => storage.set(session.user, JSON.stringify(session));
const load = (storage, user) => (storage.has(user) ? JSON.parse(storage.get(user)) : start(user));

module.exports = { save, load };
