export const LOADED_AT = Date.now();
export const GLOW = Array.from({ length: 16 }, (_, at) => Math.exp(-at / 4));
export const SINES = new Int32Array(256);
for (let at = 0; at < 256; at++) SINES[at] = Math.round(Math.sin((at * Math.PI) / 128) * 65536); // !
