import type { PlantedBug } from './bugs.ts';

export const BUGS: PlantedBug[] = [
  {
    name: 'a client does not send again what a broken link lost',
    file: 'engine/lockstep/outbox.ts',
    find: 'this.sent = Math.min(this.sent, this.sealed + Math.max(0, loggedCommands - this.nextNumber));',
    replace: '',
  },
  {
    name: 'the room goes on waiting for the checksums of a player who left',
    file: 'engine/lockstep/checksum-vote.ts',
    find: 'if (voter) voter.retired = true;',
    replace: '',
  },
];
