import { connectWorker } from 'lockstep-rts/worker';
import game from './game.ts';
import type { served } from './match-worker.ts';

const thread = new Worker(new URL('./match-worker.ts', import.meta.url), { type: 'module' });
const worker = await connectWorker<typeof served>(game, thread);
const relay = new URLSearchParams(location.search).get('relay') ?? 'ws://localhost:8080';
const match = await worker.join(relay, 'squares');

const canvas = document.querySelector('canvas') as HTMLCanvasElement;
const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
canvas.onclick = ({ offsetX }) => match.send({ type: 'move', to: Math.max(0, Math.min(300, offsetX | 0)) });
requestAnimationFrame(function draw() {
  pen.clearRect(0, 0, canvas.width, canvas.height);
  for (const [player, { x }] of match.state.entries()) pen.fillRect(x - 12, 40 + player * 45, 24, 24);
  requestAnimationFrame(draw);
});
