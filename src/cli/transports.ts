import { startRelay } from '../server.ts';
import type { Wiring } from '../testkit/virtual-match.ts';
import type { Transport } from '../transport/transport.ts';
import { webSocket } from '../transport/web-socket.ts';
import type { PlanFlags } from './plan.ts';

type Kind = PlanFlags['transport'];
type Topology = PlanFlags['topology'];

export function serveMatch(
  _kind: Kind,
  _topology: Topology,
): Promise<{ url: string; close(): Promise<void> }> {
  return startRelay({ port: 0 });
}

export function transportFor(
  _kind: Kind,
  _topology: Topology,
  url: string,
  _seat: number | undefined,
): Transport | Promise<Transport> {
  return webSocket(url);
}

export function wiringFor(_kind: Kind, _topology: Topology): Wiring | undefined {
  return undefined;
}
