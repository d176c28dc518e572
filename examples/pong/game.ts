import { type Bot, defineGame, field, type Match, type StateOf } from 'lockstep-rts';

/** Everything is a whole number of these units. */
export const COURT = { width: 8000, height: 4800 };
export const PADDLE = { inset: 300, height: 900, speed: 110 };
export const BALL_SIZE = 120;
export const WINNING_SCORE = 7;
/** The bits of a `keys` command. */
export const UP = 1;
export const DOWN = 2;

const SERVE_TURNS = 40;
const FIRST_SPEED = 70;
const TOP_SPEED = 220;

const clamp = (value: number, low: number, high: number): number => Math.max(low, Math.min(high, value));
const centred = (toward: number) => ({
  x: COURT.width / 2,
  y: COURT.height / 2,
  dx: toward === 0 ? -FIRST_SPEED : FIRST_SPEED,
  dy: 0,
  waitTurns: SERVE_TURNS,
});
export const paddleX = (player: number): number => (player === 0 ? PADDLE.inset : COURT.width - PADDLE.inset);

const pong = defineGame({
  name: 'pong',
  version: '1',
  turnMs: 25,
  // The keys held are state, so a command is needed only when they change.
  commands: { keys: { held: field.int(0, UP | DOWN) } },
  init: ({ random }) => ({
    paddles: [0, 1].map(() => ({ y: COURT.height / 2, held: 0, score: 0 })),
    ball: centred(random.int(0, 1)),
  }),
  step(state, { commands, left, random, end }) {
    const { paddles, ball } = state;
    for (const { player, held } of commands) if (player < paddles.length) paddles[player].held = held;
    for (const { player } of left) if (player < paddles.length) paddles[player].held = 0;
    for (const paddle of paddles) {
      const direction = (paddle.held & DOWN ? 1 : 0) - (paddle.held & UP ? 1 : 0);
      paddle.y = clamp(
        paddle.y + direction * PADDLE.speed,
        PADDLE.height / 2,
        COURT.height - PADDLE.height / 2,
      );
    }
    if (ball.waitTurns > 0) {
      if (--ball.waitTurns === 0) ball.dy = random.int(-50, 50);
      return;
    }

    const defender = ball.dx < 0 ? 0 : 1;
    const distance = (paddleX(defender) - ball.x) * Math.sign(ball.dx);
    ball.x += ball.dx;
    ball.y = clamp(ball.y + ball.dy, 0, COURT.height);
    if (ball.y === 0 || ball.y === COURT.height) ball.dy = 0 - ball.dy;
    const offset = ball.y - paddles[defender].y;
    const reachesPaddle = distance > 0 && distance <= Math.abs(ball.dx);
    if (reachesPaddle && Math.abs(offset) <= (PADDLE.height + BALL_SIZE) / 2) {
      ball.x = paddleX(defender);
      ball.dx = -Math.sign(ball.dx) * Math.min(TOP_SPEED, Math.abs(ball.dx) + 10);
      ball.dy = ((offset / 4) | 0) + random.int(-10, 10);
    } else if (ball.x < 0 || ball.x > COURT.width) {
      const scorer = 1 - defender;
      state.ball = centred(defender);
      if (++paddles[scorer].score === WINNING_SCORE) end({ winner: scorer });
    }
  },
});
export default pong;

export type PongMatch = Match<typeof pong>;
export type PongState = StateOf<typeof pong>;

/** Follows the ball. */
export const bot: Bot<typeof pong> = ({ state: { ball, paddles }, player }) => {
  const paddle = paddles.at(player);
  if (!paddle) return [];
  const gap = ball.y - paddle.y;
  const held = Math.abs(gap) < PADDLE.height / 3 ? 0 : gap < 0 ? UP : DOWN;
  return held === paddle.held ? [] : [{ type: 'keys', held }];
};
