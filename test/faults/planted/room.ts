import type { PlantedBug } from './bugs.ts';

export const BUGS: PlantedBug[] = [
  {
    name: 'a tie ends a match that repairs ties',
    file: 'engine/lockstep/desync-verdict.ts',
    find: "onTie !== 'repair' ||",
    replace: 'true ||',
  },
  {
    name: 'the room believes the corrupted minority',
    file: 'engine/lockstep/checksum-vote.ts',
    find: 'const believed = 2 * weight(sides[0].group) > votes.length;',
    replace: 'const believed = 2 * weight(sides[0].group) > votes.length;\nif (believed) sides.reverse();',
  },
  {
    name: 'the room takes half of the votes for a majority',
    file: 'engine/lockstep/checksum-vote.ts',
    find: '> votes.length;',
    replace: '>= votes.length;',
  },
  {
    name: 'the room decides a turn before the slowest player has voted',
    file: 'engine/lockstep/checksum-vote.ts',
    find: 'for (const voter of this.voters) {\n      if (voter.checksums.length > 0) continue;',
    replace:
      'for (const voter of this.voters) {\n      if (voter.checksums.length > 0) continue;\n if (this.voters.filter((each) => each.checksums.length > 0).length > 2) voter.retired = true;',
  },
  {
    name: 'the room goes on waiting for the checksums of a player who left',
    file: 'engine/lockstep/checksum-vote.ts',
    find: 'if (voter) voter.retired = true;',
    replace: '',
  },
  {
    name: 'the room goes on agreeing on checksums after a tie',
    file: 'engine/room/session/session.ts',
    find: 'if (this.hasTied) return;',
    replace: '',
  },
  {
    name: 'a recovery never tries a second donor',
    file: 'engine/peer/full/recovery.ts',
    find: 'const fresh = players.filter((id) => !asked.has(id));',
    replace: 'if (asked.size > 0) return;\nconst fresh = players;',
  },
  {
    name: 'a recovery gives up when its first donor fails',
    file: 'engine/peer/full/recovery.ts',
    find: 'if (snapshot) this.consider(snapshot);',
    replace: 'if (snapshot) this.consider(snapshot);\nelse this.giveUpAtMs = 0;',
  },
  {
    name: 'a recovery loads a snapshot without comparing it with the agreed checksum',
    file: 'engine/peer/full/recovery.ts',
    find: 'if (agreed === offer.checksum)',
    replace: 'if (agreed !== undefined)',
  },
  {
    name: 'a peer does not compare its checksums with the agreed ones',
    file: 'engine/peer/full/peer.ts',
    find: 'if (checksum === history.checksums.at(turn)) {',
    replace: 'if (checksum !== undefined) {',
  },
  {
    name: 'a peer is stopped at its first desync, not repaired',
    file: 'engine/lockstep/desync-verdict.ts',
    find: '<= MAX_REPAIRS',
    replace: '> MAX_REPAIRS',
  },
  {
    name: 'a client does not send again what a broken link lost',
    file: 'engine/lockstep/outbox.ts',
    find: 'this.sent = Math.min(this.sent, this.sealed + Math.max(0, loggedCommands - this.nextNumber));',
    replace: '',
  },
  {
    name: 'a client sends again commands that were sealed while it was away',
    file: 'engine/lockstep/outbox.ts',
    find: 'this.sealed + Math.max(0, loggedCommands - this.nextNumber)',
    replace: 'this.sealed',
  },
  {
    name: 'the room keeps commands that will be sent again',
    file: 'engine/lockstep/scheduler.ts',
    find: 'seat.closed = this.sealed;\n    seat.queue = [];',
    replace: 'seat.closed = this.sealed;',
  },
  {
    name: 'a peer that catches up is sent a turn without its commands',
    file: 'engine/room/session/log-tail.ts',
    find: 'this.turns.at(++cursor.turn) as Uint8Array',
    replace: '++cursor.turn < lastTurn - 3 ? new Uint8Array(0) : this.turns.at(cursor.turn)',
  },
  {
    name: 'the room abandons a match while a player is catching up',
    file: 'engine/room/session/session.ts',
    find: 'member.isPlayer && member.link && !this.barred.has(member.id)',
    replace: 'member.isPlayer && member.link && member.ready',
  },
  {
    name: 'the room drops a player as soon as its link breaks',
    file: 'engine/room/room.ts',
    find: "misbehaved ? 'misbehaved' : undefined",
    replace: "misbehaved ? 'misbehaved' : 'timeout'",
  },
  {
    name: 'the room gives away the seat of a player who has played',
    file: 'engine/room/admission.ts',
    find: ' && !member.hasPlayed',
    replace: '',
  },
  {
    name: 'a repair does not dispose of the state that it replaces',
    file: 'sim/world.ts',
    find: 'disposeDropped(instance, owned, droppedCache)',
    replace: 'disposeDropped(instance, [], droppedCache)',
  },
  {
    name: 'running the log again does not dispose of the state that it replaces',
    file: 'sim/world.ts',
    find: 'this.libraries.dispose(unused);',
    replace: '',
  },
  {
    name: "a snapshot does not restore the library's module state",
    file: 'sim/world.ts',
    find: 'ended, state, moduleState });',
    replace: 'ended, state });',
  },
  {
    name: 'a game with a digest never compares its whole state',
    file: 'sim/libraries/traits.ts',
    find: 'const WHOLE_HASH_MS = 2000;',
    replace: 'const WHOLE_HASH_MS = 200_000;',
  },
  {
    name: 'a room counts its own freeze as the silence of its players',
    file: 'engine/room/room.ts',
    find: 'member.heardAtMs += frozenMs;',
    replace: ';',
  },
  {
    name: 'a room counts its own freeze as a stall by its players',
    file: 'engine/room/room.ts',
    find: 'this.session?.excuseFreeze(this.nowMs);',
    replace: '',
  },
];
