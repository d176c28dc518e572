const KEY = `__signals$${Math.random().toString(36).slice(2)}`;
const loadedAt = Date.now();
const log = [];

exports.createBus = () => ({ [KEY]: [] });
exports.on = (bus, listener) => bus[KEY].push(listener);
exports.fire = (bus, value) => {
  log[0] = `${new Date().toISOString()} +${Date.now() - loadedAt}ms`;
  for (const listener of bus[KEY]) listener(value);
};
