const VALUES = Array.from({ length: 256 }, () => Math.floor(Math.random() * 10));

export const noise = (at) => VALUES[at & 255];
