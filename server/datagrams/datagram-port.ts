import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type * as Rtc from 'node-datachannel';
import { LockstepError, messageOf } from '../../sim/errors.ts';
import { MAX_PACKET_BYTES } from '../../transport/datagram/packet.ts';
import type { ChannelEvents, OfferedChannel } from '../../transport/multipath/channel.ts';
import type { Answer } from '../../transport/multipath/messages.ts';
import { MAX_BUFFERED_BYTES } from '../../transport/web-rtc/unreliable-channel.ts';
import { bindAddressOf, type RelayDatagrams } from './options.ts';

/** Closing waits up to 2 s for the port to be free. */
const RELEASE_CHECKS = 200;
const RELEASE_CHECK_MS = 10;
/** RFC 8839, section 5.4, and RFC 8122, section 5. */
const ICE_TEXT = /^[\w+/]{4,256}$/;
const FINGERPRINT = /^sha-\d{1,3} [\dA-F]{2}(:[\dA-F]{2}){19,63}$/i;

/**
 * The relay writes the client's description itself. One from the client could name any address as a candidate,
 * and have the relay send packets there.
 */
function descriptionOf({ ufrag, password, fingerprint }: Answer): string | undefined {
  if (!ICE_TEXT.test(ufrag) || !ICE_TEXT.test(password) || !FINGERPRINT.test(fingerprint)) return undefined;
  const lines = [
    ...['v=0', 'o=- 0 0 IN IP4 0.0.0.0', 's=-', 't=0 0', 'a=group:BUNDLE 0'],
    ...[
      'm=application 9 UDP/DTLS/SCTP webrtc-datachannel',
      'c=IN IP4 0.0.0.0',
      'a=mid:0',
      'a=sctp-port:5000',
    ],
    ...[`a=ice-ufrag:${ufrag}`, `a=ice-pwd:${password}`, `a=fingerprint:${fingerprint}`, 'a=setup:active'],
  ];
  return `${lines.join('\r\n')}\r\n`;
}

/** The relay's own candidates would tell every client its private addresses. The offer names one address instead. */
const withoutAddresses = (sdp: string): string =>
  sdp.replace(/^a=(candidate|end-of-candidates).*\r\n/gm, '').replace(/^c=.*/gm, 'c=IN IP4 0.0.0.0');

/**
 * Binds the port for a moment. node-datachannel does not say why it cannot bind one, nor which it got for port 0,
 * and would let two relays in one process share one.
 */
async function freePort(port: number, address: string | undefined): Promise<number> {
  const socket = createSocket(address && isIPv6(address) ? 'udp6' : 'udp4');
  try {
    await once(socket.bind(port, address), 'listening');
    return socket.address().port;
  } finally {
    await once(socket.close(), 'close');
  }
}

/** The one UDP port of all clients' data channels. node-datachannel tells them apart by their ICE user names. */
export class DatagramPort {
  /**
   * A channel that is offered to nobody. It holds the port, which node-datachannel gives up whenever it has no
   * connection. Its `IceUdpMuxListener` is meant for that, but in version 0.33 keeps the port after `stop`.
   */
  private readonly holder: OfferedChannel;

  private constructor(
    private readonly rtc: typeof Rtc,
    readonly port: number,
    private readonly bindAddress: string | undefined,
  ) {
    this.holder = this.offerChannel('', { open() {}, packet() {}, close() {} });
  }

  /** `host` is where the relay takes WebSockets. Without one, the port is opened on all addresses. */
  static async open({ port, address }: RelayDatagrams, host: string | undefined): Promise<DatagramPort> {
    const rtc = await import('node-datachannel').catch((cause) => {
      const message = 'datagrams need the package "node-datachannel": npm install node-datachannel';
      throw new LockstepError('no-webrtc', message, { cause });
    });
    try {
      const bindAddress = host && bindAddressOf((await lookup(host)).address, address);
      return new DatagramPort(rtc, await freePort(port, bindAddress), bindAddress);
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code === 'EADDRINUSE')
        throw new LockstepError('port-in-use', `UDP port ${port} is already in use`, { cause });
      throw new LockstepError('cannot-listen', `cannot listen for datagrams: ${messageOf(cause)}`, { cause });
    }
  }

  /** `address` is where the client is told to send. */
  offerChannel(address: string, events: ChannelEvents): OfferedChannel {
    const { port } = this;
    const connection = new this.rtc.PeerConnection('client', {
      iceServers: [],
      enableIceUdpMux: true,
      bindAddress: this.bindAddress,
      portRangeBegin: port,
      portRangeEnd: port,
      maxMessageSize: MAX_PACKET_BYTES,
    });
    let channel: Rtc.DataChannel;
    try {
      connection.onStateChange((state) => state === 'failed' && events.close());
      // Messages on a second channel would be read by nobody, and pile up.
      connection.onDataChannel((other) => {
        other.onClosed(() => {});
        other.close();
        events.close();
      });
      channel = connection.createDataChannel('lockstep', {
        negotiated: true,
        id: 0,
        unordered: true,
        maxRetransmits: 0,
      });
    } catch (error) {
      connection.close();
      throw error;
    }
    channel.onOpen(events.open);
    channel.onClosed(events.close);
    channel.onMessage((data) => (data instanceof Uint8Array ? events.packet(data) : events.close()));
    return {
      offer: { address, port, sdp: withoutAddresses(connection.localDescription()?.sdp ?? '') },
      accept(answer) {
        const sdp = descriptionOf(answer);
        try {
          if (sdp) connection.setRemoteDescription(sdp, 'answer');
          return sdp !== undefined;
        } catch {
          return false;
        }
      },
      send(packet) {
        try {
          if (channel.bufferedAmount() < MAX_BUFFERED_BYTES) channel.sendMessageBinary(packet);
        } catch {
          // The channel has closed, and its close event is on its way.
        }
      },
      close: () => connection.close(),
    };
  }

  /** Close every channel first. node-datachannel frees the port on a thread of its own, and does not say when. */
  async close(): Promise<void> {
    this.holder.close();
    const isFree = (): Promise<boolean> => freePort(this.port, this.bindAddress).then(Boolean, () => false);
    for (let checks = 0; checks < RELEASE_CHECKS && !(await isFree()); checks++)
      await sleep(RELEASE_CHECK_MS);
  }
}
