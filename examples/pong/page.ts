// Pong over WebRTC. The first page in a room hosts it; the page's own server only introduces the two.
import { joinMatch } from 'lockstep-rts';
import { webRtc } from 'lockstep-rts/p2p';
import pong, { BALL_SIZE, COURT, DOWN, PADDLE, type PongMatch, paddleX, UP } from './game.ts';
import { narrate, say, steering } from './table.ts';

const KEYS = new Map([
  ['ArrowUp', UP],
  ['KeyW', UP],
  ['ArrowDown', DOWN],
  ['KeyS', DOWN],
]);
const MAX_LOG_LINES = 100;

const find = <T extends HTMLElement>(id: string): T => document.getElementById(id) as T;
const canvas = find<HTMLCanvasElement>('court');
const line = find<HTMLInputElement>('line');
const log = find('log');

function tell(text: string): void {
  log.append(Object.assign(document.createElement('li'), { textContent: text }));
  if (log.children.length > MAX_LOG_LINES) log.firstElementChild?.remove();
  log.scrollTop = log.scrollHeight;
}

function draw({ state: { ball, paddles }, alpha, player: own }: PongMatch): void {
  const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
  const box = (x: number, y: number, width: number, height: number): void =>
    pen.fillRect(x - width / 2, y - height / 2, width, height);
  pen.reset();
  pen.scale(canvas.width / COURT.width, canvas.height / COURT.height);
  pen.fillStyle = '#34475a';
  box(COURT.width / 2, COURT.height / 2, 20, COURT.height);
  pen.font = '700px system-ui';
  pen.textAlign = 'center';
  for (const [player, { score }] of paddles.entries())
    pen.fillText(String(score), (COURT.width * (3 + 2 * player)) / 8, 850);
  for (const [player, { y }] of paddles.entries()) {
    pen.fillStyle = player === own ? '#ffc94d' : '#8cc4ff';
    box(paddleX(player), y, BALL_SIZE, PADDLE.height);
  }
  const behind = ball.waitTurns > 0 ? 0 : 1 - alpha;
  pen.fillStyle = 'white';
  box(ball.x - ball.dx * behind, ball.y - ball.dy * behind, BALL_SIZE, BALL_SIZE);
}

function listen(match: PongMatch): void {
  const steer = steering(match);
  const down = new Map<string, number>();
  const update = (): void => steer([...down.values()].reduce((held, bit) => held | bit, 0));
  const releaseAll = (): void => {
    down.clear();
    update();
  };
  addEventListener('keydown', (event) => {
    const bit = KEYS.get(event.code);
    if (!bit || (event.target === line && event.code.startsWith('Key'))) return;
    event.preventDefault();
    down.set(event.code, bit);
    update();
  });
  addEventListener('keyup', ({ code }) => down.delete(code) && update());
  canvas.onpointerdown = ({ offsetY }) => {
    down.set('pointer', offsetY < canvas.clientHeight / 2 ? UP : DOWN);
    update();
  };
  for (const name of ['pointerup', 'pointercancel', 'blur']) addEventListener(name, releaseAll);
  addEventListener('pagehide', () => match.leave());
  line.disabled = false;
  line.onkeydown = ({ key, isComposing }) => {
    if (key !== 'Enter' || isComposing) return;
    const refusal = say(match, line.value);
    if (refusal) tell(refusal);
    else line.value = '';
  };
}

location.hash ||= crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
Object.assign(find('invitation'), { href: location.href, textContent: location.href });
try {
  const transport = webRtc(location.origin);
  const match = await joinMatch(pong, { transport, room: `pong ${location.hash.slice(1)}`, players: 2 });
  narrate(match, tell);
  listen(match);
  const frame = (): void => {
    const way = transport.directPeers > 0 ? 'connected directly' : 'through the relay';
    find('status').textContent = match.ending ? 'ended' : `${match.status.kind}, ${way}`;
    draw(match);
    if (!match.ending) requestAnimationFrame(frame);
  };
  frame();
} catch (error) {
  find('status').textContent = (error as Error).message;
}
