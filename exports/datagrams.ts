export {
  type DatagramRelayOptions,
  type DatagramRelayTransport,
  datagramRelay,
} from '../transport/relay/datagram-relay.ts';
