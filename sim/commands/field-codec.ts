import { LockstepError, wholeNumber } from '../errors.ts';
import { type BitReader, type BitWriter, bitsFor } from './bits.ts';
import { rawBound } from './field.ts';
import { readIds, writeIds } from './ids.ts';

const MAX_FIELD_DEPTH = 4;
/** The most that a declaration may allow in a list, a text or an enum. */
const MAX_COUNT = 65535;
const MAX_SHOWN_LENGTH = 40;

export interface FieldCodec {
  write(out: BitWriter, value: unknown): void;
  read(input: BitReader): unknown;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A value in a few words on one line, whatever it is. */
export function show(value: unknown): string {
  if (typeof value === 'string') {
    return value.length > MAX_SHOWN_LENGTH ? `a text of length ${value.length}` : JSON.stringify(value);
  }
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (typeof value === 'bigint') return `${value}n`;
  return Object(value) === value ? 'an object' : String(value);
}

export function badCommand(path: string, expected: string, value: unknown): LockstepError {
  return new LockstepError('bad-command', `${path} must be ${expected}, not ${show(value)}`);
}

export function badDeclaration(path: string, problem: string): LockstepError {
  return new LockstepError('bad-game', `${path} ${problem}`);
}

function inRange(path: string, expected: string, value: unknown, min: number, max: number): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return value;
  throw badCommand(path, expected, value);
}

function rangeCodec(path: string, expected: string, min: number, max: number): FieldCodec {
  const bits = bitsFor(max - min);
  return {
    write: (out, value) => out.bits(inRange(path, expected, value, min, max) - min, bits),
    read: (input) => min + input.bits(bits, max - min),
  };
}

export function choiceCodec(path: string, choices: readonly unknown[]): FieldCodec {
  const bits = bitsFor(choices.length - 1);
  return {
    write(out, value) {
      const index = choices.indexOf(value);
      if (index < 0) throw badCommand(path, `one of ${choices.map(show).join(', ')}`, value);
      out.bits(index, bits);
    },
    read: (input) => choices[input.bits(bits, choices.length - 1)],
  };
}

function stringCodec(path: string, maxLength: number): FieldCodec {
  return {
    write(out, value) {
      if (typeof value !== 'string' || value.length > maxLength) {
        throw badCommand(path, `a text of at most ${maxLength} characters`, value);
      }
      out.small(value.length, 3);
      for (let index = 0; index < value.length; index++) {
        const unit = value.charCodeAt(index);
        out.bits(unit, out.flag(unit > 127) ? 16 : 7);
      }
    },
    read(input) {
      let text = '';
      for (let left = input.small(3, maxLength); left > 0; left--) {
        text += String.fromCharCode(input.bits(input.flag() ? 16 : 7));
      }
      return text;
    },
  };
}

/** Typed arrays count as lists, since that is what a table's columns are. */
function itemsOf(path: string, value: unknown, maxCount: number): unknown[] {
  const list = value as ArrayLike<unknown>;
  if ((Array.isArray(value) || ArrayBuffer.isView(value)) && list.length <= maxCount) return Array.from(list);
  throw badCommand(path, `a list of at most ${maxCount}`, value);
}

/** Validates one field's declaration, which may come from a file, and makes its codec. */
export function fieldCodec(path: string, declared: unknown, depth = 0): FieldCodec {
  if (depth > MAX_FIELD_DEPTH) throw badDeclaration(path, `is nested more than ${MAX_FIELD_DEPTH} deep`);
  const { kind, min, max, values, of, maxCount, maxLength } = Object(declared) as Record<string, unknown>;
  const limit = (count: unknown) => wholeNumber(`the limit of ${path}`, count, 0, MAX_COUNT);
  switch (kind) {
    case 'int': {
      const safe = Number.MAX_SAFE_INTEGER;
      const low = wholeNumber(`the min of ${path}`, min, -safe, safe);
      const high = wholeNumber(`the max of ${path}`, max, low, Math.min(safe, low + safe));
      return rangeCodec(path, `a whole number from ${low} to ${high}`, low, high);
    }
    case 'fixed': {
      if (
        typeof min !== 'number' ||
        typeof max !== 'number' ||
        !(-32768 <= min && min <= max && max <= 32768)
      ) {
        throw badDeclaration(
          path,
          'needs bounds in order from -32768 to 32768, as numbers and not fx values',
        );
      }
      return rangeCodec(
        path,
        `an fx value from fx.from(${min}) to fx.from(${max})`,
        rawBound(min),
        rawBound(max),
      );
    }
    case 'bool':
      return choiceCodec(path, [false, true]);
    case 'enum': {
      const valid = (value: unknown) => typeof value === 'string' || Number.isFinite(value);
      if (!Array.isArray(values) || !values.length || values.length > MAX_COUNT || !values.every(valid)) {
        throw badDeclaration(path, `needs an array of 1 to ${MAX_COUNT} strings or numbers`);
      }
      return choiceCodec(path, values);
    }
    case 'string':
      return stringCodec(path, limit(maxLength));
    case 'ids': {
      const count = limit(maxCount);
      const checked = (id: unknown) => inRange(path, 'ids from 0 to 4294967295', id, 0, 0xffffffff);
      return {
        write: (out, value) => writeIds(out, itemsOf(path, value, count).map(checked)),
        read: (input) => readIds(input, count),
      };
    }
    case 'list': {
      const count = limit(maxCount);
      const item = fieldCodec(`${path}[]`, of, depth + 1);
      return {
        write(out, value) {
          const items = itemsOf(path, value, count);
          out.small(items.length, 1);
          for (const each of items) item.write(out, each);
        },
        read(input) {
          const items = [];
          for (let left = input.small(1, count); left > 0; left--) items.push(item.read(input));
          return items;
        },
      };
    }
    case 'optional': {
      const item = fieldCodec(path, of, depth + 1);
      return {
        write(out, value) {
          if (out.flag(value !== undefined && value !== null)) item.write(out, value);
        },
        read: (input) => (input.flag() ? item.read(input) : undefined),
      };
    }
  }
  throw badDeclaration(path, 'must be a field, such as field.int(0, 9)');
}
