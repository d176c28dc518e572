import { LockstepError } from '../../sim/errors.ts';

/**
 * node-datachannel pastes a TURN server's name and password into its URL as they are, and libdatachannel
 * percent-decodes them from there. A name such as `1767225600:ada`, the usual form of one that expires, would
 * be cut at its colon.
 */
function escapingCredentials(Base: typeof RTCPeerConnection): typeof RTCPeerConnection {
  const escaped = ({ username, credential, ...server }: RTCIceServer): RTCIceServer => ({
    ...server,
    ...(username && { username: encodeURIComponent(username) }),
    ...(credential && { credential: encodeURIComponent(credential) }),
  });
  return class extends Base {
    constructor(configuration?: RTCConfiguration) {
      super({ ...configuration, iceServers: configuration?.iceServers?.map(escaped) });
    }
  };
}

/** In Node it is required when needed and not imported, so that it stays optional and out of bundles. */
export function peerConnectionClass(): typeof RTCPeerConnection {
  if (globalThis.RTCPeerConnection) return globalThis.RTCPeerConnection;
  try {
    const load = process.getBuiltinModule('node:module').createRequire(import.meta.url);
    return escapingCredentials(load('node-datachannel/polyfill').RTCPeerConnection);
  } catch (cause) {
    throw new LockstepError(
      'no-webrtc',
      'there is no WebRTC here, as in any Web Worker; in Node, install node-datachannel',
      {
        cause,
      },
    );
  }
}
