/** What both the kernel's TCP and the virtual streams play. */
export const PLAYERS = 4;
export const RTT_MS = 60;
export const TURNS = 2400;
/** The link without loss is a control: stalls on it come from a busy machine, not from TCP. */
export const LINKS = [
  { loss: 0, matches: 1 },
  { loss: 0.01, matches: 2 },
  { loss: 0.03, matches: 8 },
];
