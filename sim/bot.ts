import { type Field, rawBound } from './commands/field.ts';
import { type Game, type OptionsOf, type OrderOf, type Setup, type StateOf, turnMsOf } from './game.ts';
import type { Random } from './numbers/random.ts';

/** What a bot is given. It may read the state, and must not change it. */
export interface BotContext<G extends Game = Game> {
  readonly state: StateOf<G>;
  readonly setup: Setup<OptionsOf<G>>;
  /** The turn that has just run. */
  readonly turn: number;
  /** The seat that the bot plays. */
  readonly player: number;
  /** The bot's own generator: drawing from it does not touch the match's. */
  readonly random: Random;
}

/** A player in code. It is called once after each turn, and returns the orders to send. */
export type Bot<G extends Game = Game> = (context: BotContext<G>) => readonly OrderOf<G>[] | undefined;

const COMMANDS_PER_SECOND = 3;
const LONGEST_LIST = 8;
/** Ids are low, since those are the ones that a game is likely to have given out. */
const HIGHEST_ID = 63;

function randomValue(field: Field, random: Random, longest: number): unknown {
  const some = <Item>(limit: number, item: () => Item) =>
    Array.from({ length: random.int(0, Math.min(limit, longest)) }, item);
  switch (field.kind) {
    case 'int':
      return random.int(field.min, field.max);
    case 'bool':
      return random.chance(0.5);
    case 'enum':
      return random.pick(field.values);
    case 'fixed':
      return random.int(rawBound(field.min), rawBound(field.max));
    case 'string':
      return some(field.maxLength, () => String.fromCharCode(random.int(97, 122))).join('');
    case 'ids':
      return some(field.maxCount, () => random.int(0, HIGHEST_ID));
    case 'list':
      return some(field.maxCount, () => randomValue(field.of, random, longest >> 1));
    case 'optional':
      return random.chance(0.5) ? randomValue(field.of, random, longest) : undefined;
  }
}

/** A bot that sends about three random valid commands a second, made from the game's declaration. */
export function randomBot<G extends Game>(game: G): Bot<G> {
  const types = Object.entries(game.commands);
  const perTurn = types.length === 0 ? 0 : (COMMANDS_PER_SECOND * turnMsOf(game)) / 1000;
  return ({ random }) =>
    Array.from({ length: Math.floor(perTurn + random.float()) }, () => {
      const [type, fields] = random.pick(types);
      const order: Record<string, unknown> = { type };
      for (const [name, field] of Object.entries(fields)) {
        const value = randomValue(field, random, LONGEST_LIST);
        if (value !== undefined) order[name] = value;
      }
      return order as OrderOf<G>;
    });
}
