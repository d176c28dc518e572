module.exports = function remember(compute) {
  const known = new Map();
  return (...given) => {
    if (!known.has(given[0])) known.set(given[0], compute(...given));
    return known.get(given[0]);
  };
};
