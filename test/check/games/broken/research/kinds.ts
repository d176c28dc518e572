export const KINDS = { archer: { attack: 4 }, knight: { attack: 9 } };
