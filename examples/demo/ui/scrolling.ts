import type { Point } from 'lockstep-rts/spatial';
import type { Scene } from '../view/scene.ts';
import { byId } from './dom.ts';
import { onKey } from './keys.ts';

const PX_PER_MS = 0.9;
const EDGE_PX = 6;
const MIDDLE_BUTTON = 4;

/** Moves the camera by arrow keys, the screen's edges, a middle drag and the wheel. */
export function enableScrolling({ camera, onFrame, signal }: Scene): void {
  const held = new Set<string>();
  let pointer: Point | undefined;
  const letGo = (): void => {
    held.clear();
    pointer = undefined;
  };
  onKey(signal, ({ key }) => held.add(key));
  addEventListener('keyup', ({ key }) => held.delete(key), { signal });
  addEventListener('blur', letGo, { signal });
  document.documentElement.addEventListener('pointerleave', letGo, { signal });
  addEventListener(
    'pointermove',
    (event) => {
      pointer = event.buttons === 0 ? event : undefined;
      if (event.buttons === MIDDLE_BUTTON) camera.pan(-event.movementX, -event.movementY);
    },
    { signal },
  );
  byId('field').addEventListener(
    'wheel',
    (event) => {
      event.preventDefault();
      camera.zoom(-Math.sign(event.deltaY), event);
    },
    { signal },
  );
  onFrame.push((elapsedMs) => {
    const { x, y } = pointer ?? { x: EDGE_PX, y: EDGE_PX };
    const push = (key: string, isAtEdge: boolean): number =>
      held.has(key) || isAtEdge ? PX_PER_MS * elapsedMs : 0;
    camera.pan(
      push('ArrowRight', x >= innerWidth - EDGE_PX) - push('ArrowLeft', x < EDGE_PX),
      push('ArrowDown', y >= innerHeight - EDGE_PX) - push('ArrowUp', y < EDGE_PX),
    );
  });
}
