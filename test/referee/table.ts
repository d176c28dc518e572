import { defineGame, field, joinMatch, joinView } from '../../exports/index.ts';
import { VirtualNetwork } from '../../testkit/network/virtual-network.ts';

/** Each player has a place that all can see, and a secret. Every part of a turn leaves a mark on the state. */
export const walkers = defineGame({
  name: 'walkers',
  version: '1',
  commands: { walk: { by: field.int(-100, 100) }, hide: { value: field.int(0, 100_000) }, win: {} },
  cache: () => ({ steps: 0 }),
  init: ({ players }) => ({
    places: players.map(() => 0),
    secrets: players.map(() => 0),
    noise: 0,
    seated: 0,
  }),
  step(state, { commands, random, cache, present, emit, end }) {
    cache.steps++;
    state.noise = (state.noise * 31 + random.int(0, 1000)) | 0;
    state.seated += present.length;
    for (const command of commands) {
      emit(command.type);
      if (command.type === 'walk') state.places[command.player] += command.by;
      else if (command.type === 'hide') state.secrets[command.player] = command.value + random.int(0, 9);
      else end({ winner: command.player });
    }
  },
  validate(_state, command) {
    if (command.type !== 'walk') return undefined;
    if (command.by === -100) return 'too far back';
    return command.by > 10 ? { ...command, by: 10 } : undefined;
  },
  view: (state, player) => ({ places: state.places, secret: state.secrets[player] }),
  predictView(view, pending) {
    for (const command of pending) if (command.type === 'walk') view.places[command.player] += command.by;
  },
});

/** Seats players on a virtual network. `tap` may watch or drop what the relay sends, by order of connecting. */
export async function table(game, { referee, thin, players = 2, rttMs = 80, tap, ...options } = {}) {
  const network = new VirtualNetwork(0, referee);
  const { relay, clock } = network;
  let links = 0;
  const accept = (link) => {
    const index = links++;
    return relay.accept({
      send: (bytes, bulk) => tap(index, bytes) !== false && link.send(bytes, bulk),
      close: () => link.close(),
    });
  };
  if (tap) network.relay = { machine: relay.machine, accept };
  const machines = [];
  const enter = (more, rules = game) => {
    machines.push(network.machine({ rttMs }));
    const transport = network.transport(machines.at(-1));
    const joined = (thin ? joinView : joinMatch)(rules, {
      transport,
      room: 'room',
      players,
      ...options,
      ...more,
    });
    return joined.then((match) => {
      match.on('end', () => {});
      return match;
    });
  };
  const seats = Array.from({ length: players }, (_, seat) => seat).filter(
    (seat) => !options.vacant?.includes(seat),
  );
  const matches = await clock.until(Promise.all(seats.map((seat) => enter({ seat }))));
  return { network, clock, machines, matches, enter, join: (more, rules) => clock.until(enter(more, rules)) };
}

export function heard(match, name) {
  const events = [];
  match.on(name, (event) => events.push(event));
  return events;
}
