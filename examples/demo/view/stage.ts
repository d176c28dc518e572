import { Application, type Ticker, UPDATE_PRIORITY } from 'pixi.js';
import { byId } from '../ui/dom.ts';
import { type Art, paintArt } from './art.ts';

/** The renderer and the pictures, which outlast any one match. */
export interface Stage {
  readonly app: Application;
  readonly art: Art;
}

const MIN_FPS = 4;
const MAX_SOFTWARE_FPS = 30;
const DRAWING_SHARE = 0.5;

/** Chromium does not count its emulated WebGL as a "major performance caveat", so the name must tell. */
function hasGraphicsCard(): boolean {
  const gl = document.createElement('canvas').getContext('webgl', { failIfMajorPerformanceCaveat: true });
  const names = gl?.getExtension('WEBGL_debug_renderer_info');
  return (
    gl !== null &&
    !/swiftshader|llvmpipe/i.test(gl.getParameter(names?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER))
  );
}

/** Drops frames when they are slow: a page that does nothing but draw sends its turns late, and stalls everyone. */
function leaveTimeForTurns(ticker: Ticker, maxFps: number): void {
  // A message posted during a frame arrives once the browser has painted it.
  const { port1, port2 } = new MessageChannel();
  let frameMs = 0;
  ticker.minFPS = MIN_FPS;
  ticker.add(() => port1.postMessage(performance.now()), undefined, UPDATE_PRIORITY.HIGH);
  port2.onmessage = ({ data: startedMs }) => {
    frameMs += (Math.min(performance.now() - startedMs, 1000 / MIN_FPS) - frameMs) / 8;
    ticker.maxFPS = Math.max(MIN_FPS, Math.min(maxFps, (1000 * DRAWING_SHARE) / frameMs));
  };
}

export async function openStage(): Promise<Stage> {
  const isFast = hasGraphicsCard();
  const app = new Application();
  await app.init({
    canvas: byId<HTMLCanvasElement>('field'),
    resizeTo: window,
    background: '#0a0f14',
    resolution: isFast ? Math.min(2, devicePixelRatio) : 1,
    autoDensity: true,
    preference: isFast ? 'webgl' : 'canvas',
    eventFeatures: { move: false, globalMove: false, click: false, wheel: false },
  });
  leaveTimeForTurns(app.ticker, isFast ? 1000 : MAX_SOFTWARE_FPS);
  return { app, art: paintArt() };
}
