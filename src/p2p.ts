export type { DroppedDatagrams } from './engine/datagram/packet.ts';
export { type UdpOptions, type UdpTransport, udp } from './transport/p2p/udp.ts';
export { type WebRtcOptions, type WebRtcTransport, webRtc } from './transport/p2p/web-rtc.ts';
