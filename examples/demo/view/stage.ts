import { Application } from 'pixi.js';
import { byId } from '../ui/dom.ts';
import { type Art, paintArt } from './art.ts';

/** The renderer and the pictures, which outlast any one match. */
export interface Stage {
  readonly app: Application;
  readonly art: Art;
}

const SOFTWARE_FPS = 30;

export async function openStage(): Promise<Stage> {
  const app = new Application();
  await app.init({
    canvas: byId<HTMLCanvasElement>('field'),
    resizeTo: window,
    background: '#0a0f14',
    resolution: Math.min(2, devicePixelRatio),
    autoDensity: true,
    // Without a graphics card, a 2D canvas is several times faster than emulated WebGL.
    preference: ['webgl', 'canvas'],
    failIfMajorPerformanceCaveat: true,
    eventMode: 'none',
    eventFeatures: { move: false, globalMove: false, click: false, wheel: false },
  });
  if (app.renderer.name === 'canvas') app.ticker.maxFPS = SOFTWARE_FPS;
  return { app, art: paintArt() };
}
