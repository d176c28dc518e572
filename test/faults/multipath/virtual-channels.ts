import type { Dial } from '../../../engine/protocol/link.ts';
import { VirtualDatagrams } from '../../../testkit/network/virtual-datagram.ts';
import { dialStream } from '../../../testkit/network/virtual-stream.ts';
import { dialMultipath } from '../../../transport/multipath/client-end.ts';
import { RelayEnd } from '../../../transport/multipath/relay-end.ts';

const HANDSHAKE_RETRY_MS = 100;
const ANSWER = { ufrag: '', password: '', fingerprint: '' };

/** Data channels on the virtual network, under the shipped ends of a multipath link. */
export class VirtualChannels {
  readonly datagrams: VirtualDatagrams;
  /** The ends of channels that have not been closed. */
  readonly ends = new Set();
  /** Each time that an end moved its messages. */
  readonly moves = [];
  /** By the offer's `sdp`. */
  private readonly offered = new Map();

  constructor(private readonly network) {
    this.datagrams = new VirtualDatagrams(network);
  }

  get offers() {
    return this.offered.size;
  }

  dial(machine, find = () => this.network.relay): Dial {
    const server = () => ({
      machine: find().machine,
      accept: (socket) => this.accept(socket, find(), machine),
    });
    const answerChannel = (offer, events) => {
      const end = this.end(machine, events);
      end.other = this.offered.get(offer.sdp);
      machine.after(0, () => {
        events.answer(ANSWER);
        end.shakeHands();
      });
      return end;
    };
    const context = this.datagrams.context(machine);
    return dialMultipath(context, dialStream(machine, server), answerChannel, this.noting('client', machine));
  }

  private noting(side, client) {
    return (toChannel) => this.moves.push({ side, client, toChannel, atMs: this.network.clock.now() });
  }

  /** As the relay does, it makes no offer before the first message. */
  private accept(socket, { machine, accept }, client) {
    let isStarted = false;
    const relayEnd = new RelayEnd(this.datagrams.context(machine), socket, {
      moved: this.noting('relay', client),
      message(bytes) {
        if (!isStarted) relayEnd.start();
        isStarted = true;
        events.message(bytes);
      },
      offerChannel: (channelEvents) => {
        const end = this.end(machine, channelEvents);
        const sdp = String(this.offered.size);
        this.offered.set(sdp, end);
        const acceptAnswer = () => {
          end.other = [...this.ends].find(({ other }) => other === end);
          end.shakeHands();
          return true;
        };
        return Object.assign(end, { offer: { address: '', port: 0, sdp }, accept: acceptAnswer });
      },
    });
    const events = accept(relayEnd.link);
    return {
      message: (frame) => relayEnd.link.receiveFromSocket(frame),
      close(reason) {
        relayEnd.link.stop();
        events.close(reason);
      },
    };
  }

  /** An end opens when it has the other's description and has heard from it, so the two open at different times. */
  private end(machine, events) {
    const carry = (arrive, bytes = 0) => {
      const { other } = end;
      if (other && this.ends.has(end))
        this.datagrams.send(machine, other.machine, () => this.ends.has(other) && arrive(other), bytes);
    };
    const end = {
      machine,
      events,
      other: undefined,
      isOpen: false,
      open() {
        if (!end.isOpen) events.open();
        end.isOpen = true;
      },
      greeted() {
        if (!end.other) return;
        carry((other) => other.open());
        end.open();
      },
      shakeHands: () => {
        if (end.isOpen || !this.ends.has(end)) return;
        carry((other) => other.greeted());
        machine.after(HANDSHAKE_RETRY_MS, end.shakeHands);
      },
      send: (packet) => carry((other) => other.events.packet(packet), packet.length),
      close: () => {
        carry((other) => other.events.close());
        this.ends.delete(end);
      },
    };
    this.ends.add(end);
    return end;
  }
}
