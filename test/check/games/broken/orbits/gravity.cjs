exports.pull = (dx, dy) => dx / (dx ** 2 + dy ** 2) ** 1.5; // !
