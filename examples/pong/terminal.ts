// Pong over UDP. Run it twice with the same address: the first becomes the host, and the second joins.
import { emitKeypressEvents, type Key } from 'node:readline';
import { parseArgs } from 'node:util';
import { joinMatch } from 'lockstep-rts';
import { udp } from 'lockstep-rts/p2p';
import pong, { COURT, DOWN, PADDLE, type PongMatch, type PongState, paddleX, UP } from './game.ts';
import { narrate, say, steering } from './table.ts';

const USAGE = 'usage: terminal.ts [--name NAME] [ADDRESS:PORT]   (default 127.0.0.1:7777)';
const HELP = 'Up and Down steer. Type and press Enter to chat. Esc or Ctrl+C leaves.';
const COLUMNS = 64;
const ROWS = 16;
const LOG_LINES = 4;
/** A terminal tells of presses and repeats but not of releases, so a key counts as held this long. */
const HOLD_MS = 110;
const { stdin, stdout } = process;

/** A stranger's text must not carry escape codes to the terminal. */
const printable = (text: string): string => text.replace(/\p{Cc}/gu, ' ');

function courtLines({ ball, paddles }: PongState): string[] {
  const grid = Array.from({ length: ROWS }, () => Array<string>(COLUMNS).fill(' '));
  const cell = (value: number, size: number, cells: number): number =>
    Math.max(0, Math.min(cells - 1, Math.floor((value * cells) / size)));
  const put = (x: number, y: number, mark: string): void => {
    grid[cell(y, COURT.height, ROWS)][cell(x, COURT.width, COLUMNS)] = mark;
  };
  for (const [player, { y }] of paddles.entries())
    for (const third of [-1, 0, 1]) put(paddleX(player), y + (third * PADDLE.height) / 3, '█');
  put(ball.x, ball.y, '●');
  const edge = '─'.repeat(COLUMNS);
  const score = `${paddles[0].score} : ${paddles[1].score}`.padStart(COLUMNS / 2 + 3);
  return [score, `┌${edge}┐`, ...grid.map((row) => `│${row.join('')}│`), `└${edge}┘`];
}

function play(match: PongMatch): void {
  const log: string[] = [];
  const steer = steering(match);
  let typed = '';
  let release: NodeJS.Timeout | undefined;
  const draw = (): void => {
    const { kind } = match.status;
    const text = [...log.slice(-LOG_LINES), `${kind === 'playing' ? '' : `(${kind}) `}> ${typed}`];
    const lines = [
      ...courtLines(match.state),
      ...text.map((line) => line.slice(0, stdout.columns || undefined)),
    ];
    if (stdout.isTTY) stdout.write(`\x1b[H${lines.join('\x1b[K\n')}\x1b[J`);
  };
  const tell = (line: string): void => {
    log.push(printable(line));
    log.splice(0, log.length - LOG_LINES);
    if (stdout.isTTY) draw();
    else console.log(log.at(-1));
  };
  const press = (text: string | undefined, { name, ctrl }: Key): void => {
    if (name === 'escape' || (ctrl && name === 'c')) match.leave();
    else if (name === 'up' || name === 'down') {
      steer(name === 'up' ? UP : DOWN);
      clearTimeout(release);
      release = setTimeout(() => steer(0), HOLD_MS);
    } else if (name === 'return' || name === 'enter') {
      const refusal = say(match, typed);
      if (refusal) tell(refusal);
      typed = '';
    } else if (name === 'backspace') typed = [...typed].slice(0, -1).join('');
    else if (text && !ctrl) typed += printable(text);
  };

  tell(HELP);
  narrate(match, tell);
  match.on('turn', draw);
  match.on('status', draw);
  match.on('end', () => {
    stdin.setRawMode?.(false);
    stdin.destroy();
    stdout.write('\n');
  });
  emitKeypressEvents(stdin);
  stdin.setRawMode?.(true);
  stdin.on('keypress', press);
  process.once('SIGINT', () => match.leave()).once('SIGTERM', () => match.leave());
}

try {
  const { values, positionals } = parseArgs({
    options: { name: { type: 'string' } },
    allowPositionals: true,
  });
  const [address = '127.0.0.1:7777'] = positionals;
  const transport = udp(address);
  console.log(`Waiting for the other player at ${address}`);
  play(await joinMatch(pong, { transport, room: 'pong', players: 2, name: values.name }));
} catch (error) {
  console.error(`${printable((error as Error).message)}\n${USAGE}`);
  process.exitCode = 2;
}
