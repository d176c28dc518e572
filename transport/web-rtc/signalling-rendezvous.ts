import type { Dial, Signalling } from '../../engine/protocol/link.ts';
import type { DatagramContext } from '../datagram/datagram-link.ts';
import { DatagramListener, dialListener, type OpenPipe } from '../datagram/listener.ts';
import type { RelayFallback } from '../datagram/relay-fallback.ts';
import { dialLater } from '../peer-to-peer/deferred-link.ts';
import type { OpenRendezvous } from '../peer-to-peer/hosting.ts';
import { HOST, HostSignalling } from '../signalling/client/host-signalling.ts';

export type OpenFallback = (
  signalling: Signalling,
  receive: (peer: number, packet: Uint8Array) => void,
) => RelayFallback;

/** Finds the host through the relay's signalling service. Packets go by what `openFallback` returns. */
export function signallingRendezvous(
  context: DatagramContext,
  relay: Dial,
  openFallback: OpenFallback,
): OpenRendezvous {
  return (localHost, request, fail) => {
    let listener: DatagramListener | undefined;
    /** A guest's links that are open, or closed but still delivering. Only the newest sends and receives. */
    const pipes: Parameters<OpenPipe>[0][] = [];
    let isClosed = false;
    let found: (dial: Dial) => void;
    const dialHost = new Promise<Dial>((resolve) => {
      found = resolve;
    });
    const signalling = new HostSignalling(relay, context.clock, request.hello, localHost.mayHost, {
      fail,
      role(isHost) {
        if (isHost)
          listener = new DatagramListener(
            context,
            (guest, packet) => fallback.send(Number(guest), packet),
            localHost.accept,
          );
        found(isHost ? localHost.dial : dialListener(context, openPipe));
      },
    });
    const fallback = openFallback(signalling, (peer, packet) =>
      listener ? listener.receive(String(peer), packet) : pipes.at(-1)?.packet(packet),
    );
    const finish = (): void => {
      fallback.close();
      signalling.close();
    };
    const openPipe: OpenPipe = (events) => {
      pipes.push(events);
      return {
        send(packet) {
          if (events !== pipes.at(-1)) return;
          if (signalling.isHostGone && !fallback.isDirect(HOST))
            context.defer(() => events.close('nobody hosts there', 'no-listener'));
          else fallback.send(HOST, packet);
        },
        close() {
          pipes.splice(pipes.indexOf(events), 1);
          if (isClosed && pipes.length === 0) finish();
        },
      };
    };
    return {
      dial: dialLater(() => dialHost),
      close() {
        isClosed = true;
        signalling.resign();
        if (listener) listener.close(finish);
        else if (pipes.length === 0) finish();
      },
    };
  };
}
