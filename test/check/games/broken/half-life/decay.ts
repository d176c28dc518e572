export const DECAY = 0.5 ** (1 / 37); // !
