import type { Dial } from '../../engine/protocol/link.ts';
import { Alarm } from '../../engine/time/clock.ts';
import type { DatagramContext } from '../datagram/datagram-link.ts';
import type { AnswerChannel } from './channel.ts';
import type { SocketMessage } from './messages.ts';
import { MultipathLink } from './multipath-link.ts';

/**
 * A relay that has made an offer writes to the socket every 2 s. A socket can die without a close event, and turns
 * that still come on the channel would hide that, so the link is given up after this many silent checks. They are
 * counted and not timed, so that time in which this program was frozen is not taken for silence.
 */
const SILENT_CHECKS = 10;
const CHECK_MS = 1000;

/** Dials the socket, and answers the relay's offers of a channel. If it makes none, the socket is all there is. */
export function dialMultipath(
  context: DatagramContext,
  dialSocket: Dial,
  answerChannel: AnswerChannel,
  moved: (toChannel: boolean) => void,
): Dial {
  const { clock } = context;
  return (events) => {
    let silentChecks = 0;
    const check: Alarm = new Alarm(clock, () => {
      if (link.isUnrefed) return;
      if (++silentChecks <= SILENT_CHECKS) check.set(clock.now() + CHECK_MS);
      else {
        link.close();
        events.close(`the socket was silent for ${(SILENT_CHECKS * CHECK_MS) / 1000} s`);
      }
    });
    const signal = (message: SocketMessage): boolean => {
      if (message.kind !== 'offer') return message.kind === 'keepAlive';
      if (link.isUnrefed) return true;
      const { attempt } = message;
      check.set(clock.now() + CHECK_MS);
      link.newChannel().connect((channelEvents) =>
        answerChannel(message, {
          ...channelEvents,
          answer: (answer) => link.signal({ kind: 'answer', attempt, ...answer }),
        }),
      );
      return true;
    };
    const socket = dialSocket({
      open: () => events.open(),
      message(frame) {
        silentChecks = 0;
        link.receiveFromSocket(frame);
      },
      close(reason, cause) {
        if (link.isStopped) return;
        link.stop();
        events.close(reason, cause);
      },
    });
    const link = new MultipathLink(context, 'client', socket, {
      message: (bytes) => events.message(bytes),
      signal,
      moved,
      stopped: () => check.clear(),
    });
    return link;
  };
}
