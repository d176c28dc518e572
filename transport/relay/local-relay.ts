import { systemClock } from '#platform';
import {
  MatchmakingService,
  matchmakingPorts,
} from '../../engine/matchmaking/service/matchmaking-service.ts';
import type { Dial, Link, LinkEvents } from '../../engine/protocol/link.ts';
import type { Referee } from '../../engine/room/referee/referee.ts';
import { refereesOf } from '../../engine/room/referees.ts';
import { RoomRegistry } from '../../engine/room/registry.ts';
import { Alarm, type Clock } from '../../engine/time/clock.ts';
import { LockstepError } from '../../sim/errors.ts';
import { ANY, checkOptions, REFEREES_RULE } from '../../sim/misuse/options.ts';
import { roomTransport, type Transport } from '../transport.ts';

/** Links within one program. `defer` keeps each end from running inside the other's call. */
export function dialMemory(
  accept: (link: Link) => LinkEvents,
  defer: (job: () => void) => void = queueMicrotask,
): Dial {
  return (near) => {
    const isOpen = { near: true, far: true };
    const end = (own: 'near' | 'far', other: 'near' | 'far', events: () => LinkEvents): Link => ({
      send(bytes) {
        if (isOpen[own]) defer(() => isOpen[other] && events().message(bytes));
      },
      close() {
        if (isOpen[own]) defer(() => isOpen[other] && events().close('the other end closed'));
        isOpen[own] = false;
      },
    });
    const far = accept(end('far', 'near', () => near));
    defer(() => isOpen.near && near.open());
    return end('near', 'far', () => far);
  };
}

/** What `localRelay` takes. */
export interface LocalRelayOptions {
  /** Pass several for several games or versions. */
  readonly referee?: Referee | readonly Referee[];
  /** Slows every link to this round trip, up to 60,000. A function is asked for each message; order is kept. */
  readonly rttMs?: number | (() => number);
}

const MAX_RTT_MS = 60_000;

/** Runs each job half a round trip later, but never before an earlier one. */
export function lagging(clock: Clock, rttMs: () => number): (job: () => void) => void {
  const waiting: { readonly atMs: number; readonly job: () => void }[] = [];
  const alarm: Alarm = new Alarm(clock, () => {
    const nowMs = clock.now();
    while (waiting.length > 0 && waiting[0].atMs <= nowMs) queueMicrotask(waiting.splice(0, 1)[0].job);
    if (waiting.length > 0) alarm.set(waiting[0].atMs);
  });
  return (job) => {
    const delayMs = Math.min(rttMs(), MAX_RTT_MS) / 2 || 0;
    if (delayMs <= 0 && waiting.length === 0) queueMicrotask(job);
    else if (waiting.push({ atMs: clock.now() + delayMs, job }) === 1) alarm.set(waiting[0].atMs);
  };
}

/** A relay inside this program: peers that share it play together, with no server. */
export function localRelay(options: LocalRelayOptions = {}): Transport {
  checkOptions('localRelay', options, { referee: REFEREES_RULE, rttMs: ANY });
  const { rttMs = 0 } = options;
  const referee = refereesOf(options.referee);
  if (typeof rttMs !== 'function' && !(Number.isFinite(rttMs) && rttMs >= 0 && rttMs <= MAX_RTT_MS))
    throw new LockstepError('bad-argument', `rttMs must be from 0 to ${MAX_RTT_MS}, not ${rttMs}`);
  const matchmaking = new MatchmakingService(systemClock, () => crypto.getRandomValues(new Uint32Array(4)));
  const registry = new RoomRegistry(systemClock, (hello) => ({
    referee: referee?.forRoom(hello),
    ...matchmakingPorts(hello.room, matchmaking.list),
  }));
  const defer = lagging(systemClock, typeof rttMs === 'function' ? rttMs : () => rttMs);
  return roomTransport(
    dialMemory((link) => matchmaking.accept(link, registry), defer),
    systemClock,
  );
}
