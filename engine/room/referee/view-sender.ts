import { deflateSync } from 'fflate';
import { sameBytes } from '../../../sim/bytes.ts';
import { LockstepError } from '../../../sim/errors.ts';
import { checksumOf } from '../../../sim/hash.ts';
import type { World } from '../../../sim/world.ts';
import { endOf, type Turn } from '../../protocol/log.ts';
import { pack } from '../../protocol/shape.ts';
import type { SideChannel } from '../../protocol/side-channel.ts';
import { deltaOf } from '../../protocol/view-delta.ts';
import {
  BASE_MODULUS,
  MAX_PIECES,
  PIECE_BYTES,
  type ViewEnd,
  type ViewMessage,
  viewMessage,
} from '../../protocol/view-messages.ts';
import type { RefereePort } from '../ports.ts';
import type { CpuBudget } from './cpu-budget.ts';
import type { PeerService } from './peer-service.ts';
import { ViewEncoder } from './view-encoder.ts';

/** A player is sent one full view in this time, however often they ask or reconnect. */
const FULL_INTERVAL_MS = 500;
/** Below this, deflating costs more time than it is worth. */
const DEFLATE_FROM_BYTES = 1024;

interface Viewer {
  /** What the player holds, unless a message was lost. Absent while a full view is owed. */
  last: { readonly turn: number; readonly view: Uint8Array } | undefined;
  fullAtMs: number;
}

function piecesOf(message: ViewMessage): Uint8Array[] {
  const whole = pack(viewMessage, message);
  if (whole.length < DEFLATE_FROM_BYTES) return [whole];
  const packed = deflateSync(whole, { level: 1 });
  const count = Math.ceil(packed.length / PIECE_BYTES);
  if (count > MAX_PIECES) {
    const limit = `over the limit of ${MAX_PIECES * PIECE_BYTES}`;
    throw new LockstepError('bad-view', `a view takes ${packed.length} bytes compressed, ${limit}`);
  }
  const checksum = checksumOf(whole);
  return Array.from({ length: count }, (_, index) => {
    const bytes = packed.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES);
    return pack(viewMessage, { kind: 'piece', checksum, index, count, size: whole.length, bytes });
  });
}

/** Sends each thin client its own view, as changes since the last. It serves nothing else. */
export class ViewSender implements PeerService {
  private readonly viewers = new Map<number, Viewer>();
  private readonly encoder: ViewEncoder;
  private readonly send: (to: number, bytes: Uint8Array) => void;
  private readonly unsent: (readonly [to: number, message: ViewMessage])[] = [];
  private end: ViewEnd | undefined;

  constructor(
    private readonly world: World,
    side: SideChannel,
    private readonly port: RefereePort,
    private readonly budget: CpuBudget,
    private readonly everyTurns: number,
  ) {
    this.encoder = new ViewEncoder(world.game);
    this.send = side.open('view', (from) => this.connected(from));
  }

  connected(player: number): void {
    const fullAtMs = this.viewers.get(player)?.fullAtMs ?? Number.NEGATIVE_INFINITY;
    this.viewers.set(player, { last: undefined, fullAtMs });
  }

  ran({ turn, ended }: World, entries: Turn): void {
    const reason = ended ? 'finished' : endOf(entries);
    if (reason)
      this.end = { kind: 'end', turn, reason, result: this.encoder.encode('result', () => ended?.result) };
    else if (turn % this.everyTurns !== 0) return;
    for (const { id, connected } of this.port.members()) {
      const viewer = this.viewers.get(id);
      if (connected && viewer?.last) this.update(id, viewer);
    }
  }

  tick(): number {
    const nowMs = this.port.now();
    let deadlineMs = Number.POSITIVE_INFINITY;
    for (const [player, viewer] of this.viewers) {
      if (viewer.last) continue;
      if (nowMs < viewer.fullAtMs) deadlineMs = Math.min(deadlineMs, viewer.fullAtMs);
      else {
        viewer.fullAtMs = nowMs + FULL_INTERVAL_MS;
        // A full view gets one turn's budget of its own. Otherwise only turns add budget, and reconnects during
        // a pause would use it up.
        this.budget.earn();
        this.budget.spend('view', () => this.update(player, viewer));
      }
    }
    for (const [to, message] of this.unsent.splice(0))
      for (const piece of piecesOf(message)) this.send(to, piece);
    return deadlineMs;
  }

  private update(player: number, viewer: Viewer): void {
    const { game, state, setup, turn } = this.world;
    const view = this.encoder.encode('view', () =>
      this.world.besideRules(() => game.view?.(state, player, setup)),
    );
    this.unsent.push([player, this.messageFor(viewer.last, view)]);
    if (this.end) this.unsent.push([player, this.end]);
    viewer.last = { turn, view };
  }

  private messageFor(last: Viewer['last'], view: Uint8Array): ViewMessage {
    const { turn } = this.world;
    if (last) {
      const update = { base: last.turn % BASE_MODULUS, turnsOn: turn - last.turn };
      if (sameBytes(last.view, view)) return { kind: 'same', ...update };
      const delta = deltaOf(last.view, view);
      if (delta.length < view.length) return { kind: 'changed', ...update, delta };
    }
    return { kind: 'full', turn, everyTurns: this.everyTurns, view };
  }
}
