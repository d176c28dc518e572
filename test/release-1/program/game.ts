import {
  type Bot,
  type BotContext,
  type ColumnType,
  type ColumnTypes,
  type Command,
  type CommandDeclarations,
  type Departure,
  defineGame,
  type Field,
  type Fixed,
  field,
  fx,
  type InitContext,
  type Order,
  type Setup,
  type StepContext,
  Table,
} from 'lockstep-rts';

const distance = field.fixed(-10, 10) satisfies Field;
const commands = {
  move: { by: distance },
  say: { text: field.string(20), loud: field.optional(field.bool()), mood: field.enum(['glad', 'sad']) },
  group: { units: field.ids(4), slots: field.list(field.int(0, 9), 3) },
} satisfies CommandDeclarations;
const columns = { x: 'fixed', owner: 'uint8' satisfies ColumnType } as const satisfies ColumnTypes;

interface Options {
  readonly goal: number;
}
interface State {
  readonly runners: Table<typeof columns>;
  readonly departures: Departure[];
}
type Effect = { readonly said: string };

function init({ players }: InitContext<Options>): State {
  const runners = new Table(columns);
  for (const owner of players) runners.add({ owner, x: fx.ZERO });
  return { runners, departures: [] };
}

function step(state: State, context: StepContext<typeof commands, Options, Fixed, Effect>): void {
  const { x } = state.runners.columns;
  for (const { player, reason } of context.left) state.departures.push({ player, reason });
  for (const command of context.commands) {
    const { player } = command;
    if (command.type === 'say') context.emit({ said: command.text });
    if (command.type !== 'move') continue;
    x[player] = fx.add(x[player], command.by);
    if (x[player] >= context.cache) context.end({ winner: player });
  }
}

/** Each player has a runner, and the first to reach the goal wins. */
export const race = defineGame({
  name: 'race',
  version: '1',
  turnMs: 20,
  commands,
  options: (given): Options => ({ goal: (given as Partial<Options> | undefined)?.goal ?? 1000 }),
  cache: ({ options }: Setup<Options>) => fx.from(options.goal),
  init,
  step,
  validate: (_state, command: Command<typeof commands>): Order<typeof commands> | string =>
    command.type === 'say' && command.text === 'rude' ? 'be kind' : command,
  view: (state, player) => ({ x: state.runners.columns.x[player] }),
  predictView(view, pending) {
    for (const command of pending) if (command.type === 'move') view.x = fx.add(view.x, command.by);
  },
});

export type Race = typeof race;

export const bot: Bot<Race> = ({ random }: BotContext<Race>) => [{ type: 'move', by: random.fixed() }];
