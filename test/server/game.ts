import { defineGame } from 'lockstep-rts';
import { ledger } from '../support/ledger.ts';

export default defineGame({ ...ledger, turnMs: 20 });
