exports.square = (t) => t ** 2;
exports.cubic = (t) => 1 - (1 - t) ** 3;
