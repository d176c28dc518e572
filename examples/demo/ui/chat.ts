import type { ChatMessage, RequestFailure } from 'lockstep-rts';
import { byId, element, messageOf, show, toast } from './dom.ts';
import { nameTag } from './hud.ts';
import { onKey } from './keys.ts';

const KEPT_LINES = 50;

/** A lobby or a match. */
interface Room {
  chat(text: string): void;
  on(name: 'chat', listener: (message: ChatMessage) => void): () => void;
  on(name: 'requestFailed', listener: (failure: RequestFailure) => void): () => void;
}

export function showChat(room: Room, signal: AbortSignal): void {
  const [log, line] = [byId('chat-log'), byId<HTMLInputElement>('chat-line')];
  show('chat');
  const undo = room.on('chat', ({ from, name, text }) => {
    log.append(element('p', '', nameTag(from, name), ' ', element('bdi', '', text)));
    if (log.children.length > KEPT_LINES) log.firstChild?.remove();
  });
  signal.addEventListener('abort', undo);
  const stopReports = room.on('requestFailed', ({ text, reason }) =>
    toast(text === undefined ? `Not done: ${reason}` : `"${text}" may not have arrived: ${reason}`),
  );
  signal.addEventListener('abort', stopReports);
  byId('chat').onsubmit = (event) => {
    event.preventDefault();
    try {
      if (line.value.trim()) room.chat(line.value);
      line.value = '';
      line.blur();
    } catch (error) {
      toast(messageOf(error));
    }
  };
  line.onkeydown = ({ key }) => {
    if (key === 'Escape') line.blur();
  };
  onKey(signal, (event) => {
    if (event.key !== 'Enter' || event.target instanceof HTMLButtonElement) return;
    event.preventDefault();
    line.focus();
  });
}
