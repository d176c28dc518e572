import {
  MatchmakingService,
  matchmakingPorts,
} from '../../engine/matchmaking/service/matchmaking-service.ts';
import type { Link, LinkEvents } from '../../engine/protocol/link.ts';
import type { RoomLimits } from '../../engine/room/ports.ts';
import type { Referee } from '../../engine/room/referee/referee.ts';
import { RoomRegistry } from '../../engine/room/registry.ts';
import { createRandom, type Random } from '../../sim/numbers/random.ts';
import { SignallingService } from '../../transport/signalling/service/signalling-service.ts';
import { roomTransport, type Transport } from '../../transport/transport.ts';
import { VirtualClock } from './virtual-clock.ts';
import { VirtualMachine } from './virtual-machine.ts';
import type { LinkConditions } from './virtual-path.ts';
import { dialStream, type VirtualServer } from './virtual-stream.ts';

/** A relay and the machines around it, on one virtual clock. The same seed gives the same run. */
export class VirtualNetwork {
  readonly clock = new VirtualClock();
  readonly random: Random;
  readonly registry: RoomRegistry;
  /** Replace it to restart the relay. */
  relay: VirtualServer;

  constructor(seed: number | string = 0, referee?: Referee, limits?: Partial<RoomLimits>) {
    this.random = createRandom(`network ${seed}`);
    const machine = this.machine();
    const matchmaking = new MatchmakingService(machine, () =>
      new Uint32Array(4).map(() => this.random.int(0, 2 ** 31 - 1)),
    );
    this.registry = new RoomRegistry(machine, (hello) => ({
      limits,
      referee: referee?.forRoom(hello),
      ...matchmakingPorts(hello.room, matchmaking.list),
    }));
    const service = new SignallingService(machine, this.registry);
    this.relay = { machine, accept: (link: Link): LinkEvents => matchmaking.accept(link, service) };
  }

  machine(conditions?: LinkConditions, skew?: { offsetMs: number; rate: number }): VirtualMachine {
    return new VirtualMachine(this.clock, this.random, conditions, skew);
  }

  /** From a machine to the relay, over streams. */
  transport(machine = this.machine()): Transport {
    return roomTransport(
      dialStream(machine, () => this.relay),
      machine,
    );
  }
}
