import { randomBytes } from 'node:crypto';

const machine = randomBytes(3).toString('hex');

export const idOf = (count) => `${machine}-${count}`;
