import { malformed } from '../../sim/bytes.ts';
import type { MeshMessage, Standing, View } from './messages.ts';

function checkStanding({ seats, pause }: Standing, players: number): void {
  if (seats.length !== players || pause.player >= players) throw malformed('a log has the wrong seats');
}

function checkView({ members, admitted, standing }: View, players: number): void {
  checkStanding(standing, players);
  const isInOrder = members.every(
    ({ seat }, index) => seat < players && seat > (members[index - 1]?.seat ?? -1),
  );
  if (!isInOrder || (admitted !== undefined && !members.some(({ seat }) => seat === admitted)))
    throw malformed('a view has the wrong members');
}

/** Throws if a message that has the right shape cannot be of a match with this many seats. */
export function checkMessage(message: MeshMessage, players: number): void {
  if ('view' in message) checkView(message.view, players);
  if ('accepted' in message && message.accepted) checkView(message.accepted.view, players);
  if (message.kind !== 'promise') return;
  checkStanding(message.standing, players);
  if (message.welcomes.some(({ seat }) => seat >= players))
    throw malformed('there is no such seat to welcome');
}
