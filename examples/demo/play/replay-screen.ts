import type { Replay } from 'lockstep-rts/replay';
import { byId, clockText, onClick, setText, show, toast } from '../ui/dom.ts';
import { nameTag, showHud } from '../ui/hud.ts';
import { onKey } from '../ui/keys.ts';
import type { Scene, Skirmish } from '../view/scene.ts';

/** Puts a replay on screen. The scene that draws it is the one that draws a live match. */
export function showReplay(replay: Replay<Skirmish>, scene: Scene): void {
  const { firstTurn, lastTurn, players, damage } = replay.info;
  const [seek, speed] = [byId<HTMLInputElement>('seek'), byId<HTMLSelectElement>('speed')];
  showHud(scene);
  show('timeline');
  scene.lookAtHome(0);
  scene.signal.addEventListener('abort', () => replay.close());
  byId('players').replaceChildren(
    ...players.map(({ player, name }) => nameTag(player, name || `Player ${player}`)),
  );
  if (damage) toast(damage);
  replay.on('end', ({ error }) => error && toast(error.message));

  const toggle = (): void => {
    if (replay.ending) replay.seek(firstTurn);
    if (replay.paused) replay.play();
    else replay.pause();
  };
  onClick('replay-toggle', toggle);
  onKey(scene.signal, (event) => {
    if (event.code !== 'Space') return;
    event.preventDefault();
    toggle();
  });
  speed.value = '1';
  speed.onchange = () => replay.setSpeed(Number(speed.value));

  // A drag fires faster than seeks can run, so each frame makes only the latest.
  let wantedTurn: number | undefined;
  Object.assign(seek, { min: firstTurn, max: lastTurn });
  seek.oninput = () => {
    wantedTurn = seek.valueAsNumber;
  };
  scene.onFrame.push(() => {
    if (wantedTurn !== undefined) replay.seek(wantedTurn);
    wantedTurn = undefined;
    if (!seek.matches(':active')) seek.valueAsNumber = replay.turn;
    setText('replay-toggle', replay.paused ? 'Play' : 'Pause');
    setText(
      'position',
      `turn ${replay.turn} of ${lastTurn} (${clockText(lastTurn * replay.setup.turnMs)}) · ${replay.hash}`,
    );
  });
  replay.play();
}
