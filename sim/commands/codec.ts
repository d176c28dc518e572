import { LockstepError } from '../errors.ts';
import { BitReader, BitWriter } from './bits.ts';
import type { Command } from './field.ts';
import {
  badCommand,
  badDeclaration,
  choiceCodec,
  type FieldCodec,
  fieldCodec,
  isRecord,
  show,
} from './field-codec.ts';

export const MAX_COMMAND_BYTES = 16384;
/** The most types in a game, and the most fields in a type. */
const MAX_NAMES = 256;

export interface CommandCodec {
  /** Throws a `bad-command` error that names the field. A `player` key is ignored. */
  encode(order: unknown): Uint8Array;
  /** Returns `undefined` for anything but a valid command, so that every peer ignores it alike. */
  decode(bytes: Uint8Array, player: number): Command | undefined;
}

const isReserved = (name: string) => name === 'type' || name === 'player';

function entriesOf(path: string, declared: unknown): [string, unknown][] {
  if (!isRecord(declared) || Object.keys(declared).length > MAX_NAMES) {
    throw badDeclaration(path, `must be an object of at most ${MAX_NAMES} names`);
  }
  return Object.entries(declared);
}

/** Validates a game's command declarations, which may come from a file, and makes their codec. */
export function commandCodec(declarations: unknown, noun = 'command'): CommandCodec {
  const types = new Map<unknown, Map<string, FieldCodec>>();
  for (const [type, declared] of entriesOf(`a game's ${noun}s`, declarations)) {
    const fields = new Map<string, FieldCodec>();
    for (const [name, field] of entriesOf(`the ${noun} ${show(type)}`, declared)) {
      const path = `${type}.${name}`.replace(/\s/g, ' ');
      if (isReserved(name) || name === '__proto__') throw badDeclaration(path, 'has a reserved name');
      fields.set(name, fieldCodec(path, field));
    }
    types.set(type, fields);
  }
  const typeCodec = choiceCodec(`a ${noun}'s type`, [...types.keys()]);

  return {
    encode(order) {
      if (!isRecord(order)) throw badCommand(`a ${noun}`, 'an object with a type', order);
      const out = new BitWriter();
      typeCodec.write(out, order.type);
      const fields = types.get(order.type) as Map<string, FieldCodec>;
      for (const name of Object.keys(order)) {
        if (!fields.has(name) && !isReserved(name)) {
          throw new LockstepError('bad-command', `${order.type} has no field ${show(name)}`);
        }
      }
      for (const [name, codec] of fields)
        codec.write(out, Object.hasOwn(order, name) ? order[name] : undefined);
      if (out.bytes.length > MAX_COMMAND_BYTES) {
        throw badCommand(`${order.type}`, `at most ${MAX_COMMAND_BYTES} bytes`, out.bytes.length);
      }
      return new Uint8Array(out.bytes);
    },

    decode(bytes, player) {
      if (bytes.length > MAX_COMMAND_BYTES) return undefined;
      try {
        const input = new BitReader(bytes);
        const command: Command = { type: typeCodec.read(input) as string, player };
        for (const [name, codec] of types.get(command.type) as Map<string, FieldCodec>) {
          const value = codec.read(input);
          if (value !== undefined) command[name] = value;
        }
        input.end();
        return command;
      } catch {
        return undefined;
      }
    },
  };
}
