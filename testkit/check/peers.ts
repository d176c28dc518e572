import type { Match } from '../../match/match.ts';
import { prepare } from '../../match/prepare.ts';
import { checkedGame, type Game, type Setup } from '../../sim/game.ts';
import { virtualMatch } from '../virtual-match.ts';
import type { Fault } from './fault.ts';
import { placeOf } from './places.ts';
import { actsByTurn, type Scenario, type Subject, specOf } from './scenario.ts';

const LINKS = { rttMs: 80, jitterMs: 20, loss: 0.02 };
const ADVICE =
  'In a live match a command lands some turns after it is sent, so check that it still makes sense.';

/** A virtual match has no lobby to choose in, so the rules are handed what the seats chose. */
function withPlayerData(game: Game, playerData: readonly unknown[]): Game {
  const filled = <Given extends Setup>(setup: Given): Given => ({ ...setup, playerData });
  return {
    ...game,
    cache: (setup) => game.cache?.(filled(setup)),
    init: (context) => game.init(filled(context)),
    step: (state, context) => game.step(state, { ...context, setup: filled(context.setup) }),
  };
}

/** Sends a scenario's commands through the shipped protocol, and compares the peers with each other. */
export async function comparePeers(subject: Subject, scenario: Scenario): Promise<Fault | undefined> {
  const { seed, players, turns } = scenario;
  if (turns === 0) return undefined;
  const script = actsByTurn(scenario);
  const seated = subject.playerData
    ? withPlayerData(subject.game, specOf(subject, scenario).playerData)
    : subject.game;
  const game = checkedGame({ ...seated, prepare: seated.prepare && (() => subject.preparation?.value) });
  await prepare(game, { players, options: subject.options });
  let fault: Fault | undefined;
  const matches: Match[] = [];
  virtualMatch(game, {
    ...{ seed, players, turns, options: subject.options, links: LINKS, onDesync: 'stop' },
    bot: ({ turn, player }) =>
      script[turn].flatMap(({ does, player: sender }) =>
        sender === player && typeof does !== 'string' ? [does] : [],
      ),
    onMatch(match) {
      matches.push(match);
      match.on('desync', ({ turn, message, differences: [first] }) => {
        const what = `peers on the virtual network disagree: ${message}`;
        fault ??= {
          kind: 'network',
          turn,
          what,
          ...(first && { path: first.path, values: [first.ours, first.theirs] }),
        };
      });
      match.on('end', ({ turn, error, reason }) => {
        if (!error || reason === 'desync') return;
        const what = `a peer on the virtual network stopped: ${error.message}`;
        fault ??= { kind: 'network', turn, what, advice: ADVICE, at: placeOf(error.cause) };
      });
    },
  });
  for (const match of matches) match.dispose();
  return fault;
}
