// The front page. Its address says what to show, so a reload or a shared link comes back to the same thing.
import { openReplay } from 'lockstep-rts/replay';
import skirmish from '../skirmish/index.ts';
import { showBackdrop } from './play/backdrop.ts';
import { playWithFriends } from './play/friends.ts';
import { playLab } from './play/lab.ts';
import { forget } from './play/memory.ts';
import { newRoomName, Page } from './play/page.ts';
import { showReplay } from './play/replay-screen.ts';
import { playSolo } from './play/solo.ts';
import { byId, messageOf, onClick, show, toast } from './ui/dom.ts';
import { showVerdict } from './ui/hud.ts';
import { openStage } from './view/stage.ts';

async function watch(page: Page, file: Blob): Promise<void> {
  const replay = openReplay(skirmish, new Uint8Array(await file.arrayBuffer()));
  showReplay(replay, page.draw(replay));
}

function acceptReplays(page: Page): void {
  const open = (file: File | undefined): void => {
    if (!file) return;
    if (page.query.has('play') || page.query.has('room')) toast('Quit this match to watch a replay');
    else watch(page, file).catch((error) => toast(`${file.name}: ${messageOf(error)}`));
  };
  const chooser = byId<HTMLInputElement>('file');
  chooser.onchange = () => open(chooser.files?.[0]);
  onClick('open', () => chooser.click());
  addEventListener('dragover', (event) => event.preventDefault());
  addEventListener('drop', (event) => {
    event.preventDefault();
    open(event.dataTransfer?.files[0]);
  });
}

function showMenu(page: Page): void {
  const name = byId<HTMLInputElement>('name');
  name.value = page.name;
  const go = (key: string, value: string): void => {
    page.name = name.value;
    // A new match, and not the one that this tab last played.
    sessionStorage.clear();
    location.search = `${new URLSearchParams([...page.query, [key, value]])}`;
  };
  onClick('solo', () => go('play', 'solo'));
  onClick('lab', () => go('play', 'lab'));
  onClick('invite', () => go('room', newRoomName()));
  showBackdrop(page);
  show('menu');
}

async function main(): Promise<void> {
  const page = new Page(await openStage());
  const { query } = page;
  const room = query.get('room');
  acceptReplays(page);
  if (room) await playWithFriends(page, room);
  else if (query.get('play') === 'solo') await playSolo(page);
  else if (query.get('play') === 'lab') await playLab(page);
  else if (query.has('replay')) await watch(page, await (await fetch('given/replay')).blob());
  else showMenu(page);
}

onClick('verdict-menu', () => location.assign('./'));
addEventListener(
  'contextmenu',
  (event) => event.target instanceof HTMLInputElement || event.preventDefault(),
);
// A control that kept the focus after a click would take Space, Enter and the arrows from the game.
addEventListener('click', ({ target, detail }) => {
  if (detail > 0 && target instanceof HTMLElement)
    target.closest<HTMLElement>('#hud :is(button, input)')?.blur();
});
// A page that comes back from the browser's history cache has lost its sockets and its place in time.
addEventListener('pageshow', ({ persisted }) => persisted && location.reload());
main().catch((error) => {
  forget();
  showVerdict('Cannot start', messageOf(error));
});
