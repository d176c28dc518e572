/** A packet that would queue behind this much is dropped: a later one repeats it. */
export const MAX_BUFFERED_BYTES = 128 * 1024;

/** Both ends make the same channel, which saves a round trip. */
export function createUnreliableChannel(connection: RTCPeerConnection): RTCDataChannel {
  const channel = connection.createDataChannel('lockstep', {
    negotiated: true,
    id: 0,
    ordered: false,
    maxRetransmits: 0,
  });
  channel.binaryType = 'arraybuffer';
  return channel;
}

/** Returns false if the channel has closed, which it may do before its close event. */
export function sendPacket(channel: RTCDataChannel, packet: Uint8Array): boolean {
  try {
    if (channel.bufferedAmount < MAX_BUFFERED_BYTES) channel.send(packet as Uint8Array<ArrayBuffer>);
    return true;
  } catch {
    return false;
  }
}
