import type { Link } from '../../../engine/protocol/link.ts';
import { pack } from '../../../engine/protocol/shape.ts';
import { ADDRESS_LENGTH, type FromService, fromService, type Register } from '../messages.ts';

/** How long peers get to register again, after their link has broken or the service has restarted. */
export const GRACE_MS = 5000;

/** The service runs only in Node. The module is fetched and not imported, so that browser bundles build. */
export function addressOf({ room, secret }: Pick<Register, 'room' | 'secret'>): string {
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256');
  return hash
    .update(JSON.stringify([room, secret]))
    .digest('base64url')
    .slice(0, ADDRESS_LENGTH);
}

/** One peer's connection to the signalling service. */
export class Registration {
  readonly address: string;
  heardAtMs: number;

  constructor(
    readonly link: Link,
    readonly request: Register,
    readonly registeredAtMs: number,
  ) {
    this.address = addressOf(request);
    this.heardAtMs = registeredAtMs;
  }

  /** `bulk` keeps large or frequent messages from holding up the others on a datagram link. */
  send(message: FromService, bulk = false): void {
    this.link.send(pack(fromService, message), bulk);
  }
}
