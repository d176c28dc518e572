import type { DesyncReport, Match } from 'lockstep-rts';
import { rowsOf } from '../../skirmish/index.ts';
import { byId, element, onClick, setText, show, toast } from '../ui/dom.ts';
import type { Scene, Skirmish } from '../view/scene.ts';
import type { FaultyLink } from './faulty-link.ts';
import { Graph } from './graph.ts';

const SAMPLE_MS = 500;
const CUT_MS = 4000;
const CORRUPTION_HP = 7;

function showGraphs(match: Match<Skirmish>, scene: Scene): void {
  const graphs = {
    rtt: new Graph('Round trip', 50, ['#6fb7ff']),
    delay: new Graph('Input delay', 100, ['#ffc94d']),
    stall: new Graph('Stalled', 0.25, ['#ff6b60']),
    bytes: new Graph('Up / down', 200, ['#7ee08f', '#c79bff']),
  };
  byId('graphs').replaceChildren(...Object.values(graphs).map(({ root }) => root));
  let before = { ...match.stats, atMs: performance.now() };
  scene.onFrame.push(() => {
    const elapsedMs = performance.now() - before.atMs;
    if (elapsedMs < SAMPLE_MS) return;
    const { stats } = match;
    const [up, down] = (['bytesUp', 'bytesDown'] as const).map((way) =>
      Math.round(((stats[way] - before[way]) * 1000) / elapsedMs),
    );
    graphs.rtt.add([stats.rttMs], `${Math.round(stats.rttMs)} ms`);
    graphs.delay.add([stats.delayMs], `${Math.round(stats.delayMs)} ms`);
    graphs.stall.add(
      [(stats.stallMs - before.stallMs) / elapsedMs],
      `${(stats.stallMs / 1000).toFixed(1)} s in all`,
    );
    graphs.bytes.add([up, down], `${up} / ${down} B/s`);
    setText('hash', `turn ${match.turn} · ${match.hash}`);
    before = { ...stats, atMs: performance.now() };
  });
}

/** Does what no game should: writes to the state from outside the rules. */
function corruptUnit({ state: { units }, player }: Match<Skirmish>): void {
  const [row = 0] = rowsOf(units, player);
  if (units.size > 0) units.columns.hp[row] += CORRUPTION_HP;
}

function showDesync({ message, odd }: DesyncReport, self: number): void {
  const outcome =
    odd.length === 0
      ? 'No state has a majority, so the match stops.'
      : odd.includes(self) || self < 0
        ? 'Outvoted: fetching a snapshot from the others…'
        : 'Your state is the majority’s, and play goes on.';
  byId('desync').replaceChildren(
    element('b', '', 'Desync caught'),
    element('code', '', message),
    element('span', '', outcome),
  );
  show('desync');
  show('network');
  byId('desync').scrollIntoView({ block: 'nearest' });
}

function hintFor(match: Match<Skirmish>, link: FaultyLink | undefined): string {
  if (!link)
    return 'This match is offline. To break a link and watch it mend, choose Network lab in the menu.';
  const voters = match.members.filter(({ spectator, connected }) => !spectator && connected).length;
  if (voters > 2 || match.player < 0) return 'A corrupted peer is outvoted, and repaired from a snapshot.';
  return voters === 2
    ? 'With two players a corruption is a tie: nobody is blamed, and the match stops. Repair needs a third.'
    : 'You are the only player, so there is no hash to compare yours with.';
}

/** The figures of a match's link, and the controls that make it worse. Offline there is no `link`. */
export function showNetworkPanel(match: Match<Skirmish>, scene: Scene, link: FaultyLink | undefined): void {
  showGraphs(match, scene);
  onClick('toggle-network', () => byId('network').toggleAttribute('hidden'));
  const hint = (): void => setText('network-hint', match.ending ? '' : hintFor(match, link));
  hint();
  match.on('members', hint);
  match.on('end', hint);
  show('faults', link !== undefined);
  if (!link) return;

  const lag = byId<HTMLInputElement>('lag');
  lag.value = '0';
  lag.oninput = () => {
    link.lagMs = lag.valueAsNumber;
    setText('lag-text', `${link.lagMs} ms`);
  };
  onClick('cut', () => link.cut(CUT_MS));
  onClick('corrupt', () => corruptUnit(match));
  match.on('desync', (report) => showDesync(report, match.player));
  match.on('reset', ({ cause, turn }) => {
    if (cause !== 'repair') return;
    byId('desync').lastChild?.replaceWith(element('span', '', `Repaired from a snapshot of turn ${turn}.`));
    toast('Your state was repaired');
  });
}
