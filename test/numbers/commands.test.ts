import fc from 'fast-check';
import { expect, test } from 'vitest';
import { randomBot } from '../../sim/bot.ts';
import { commandCodec, MAX_COMMAND_BYTES } from '../../sim/commands/codec.ts';
import { field } from '../../sim/commands/field.ts';
import { createRandom } from '../../sim/numbers/random.ts';
import { arbitraryOrder } from '../../testkit/arbitraries.ts';

const commands = {
  stop: {},
  move: { units: field.ids(60), x: field.int(0, 1023), y: field.int(0, 1023), queue: field.bool() },
  aim: { at: field.fixed(-1.5, 1.5), far: field.fixed(), wide: field.int(-5, 2 ** 52), one: field.int(7, 7) },
  say: { text: field.string(50), to: field.optional(field.enum(['all', 'team', 3])) },
  plan: {
    rows: field.list(field.list(field.optional(field.int()), 3), 5),
    toString: field.optional(field.bool()),
  },
};
const codec = commandCodec(JSON.parse(JSON.stringify(commands)));
const again = (order, using = codec) => using.decode(using.encode(order), 3);
const move = { type: 'move', units: [1], x: 0, y: 0, queue: false };
const runs = { seed: 1, numRuns: 3000 };

test('every valid order comes back as it was, through a declaration that was stored as JSON', () => {
  const comesBack = (order) => void expect(again(order)).toEqual({ ...order, player: 3 });
  fc.assert(fc.property(arbitraryOrder({ commands }), comesBack), runs);
  comesBack({ type: 'say', text: '\ud800 \0 😀' });
});

test('ids keep their order and duplicates, over all 32 bits', () => {
  const ids = fc.array(fc.oneof(fc.nat(9), fc.nat(0xffffffff)), { maxLength: 60 });
  fc.assert(
    fc.property(ids, (units) => void expect(again({ ...move, units }).units).toEqual(units)),
    runs,
  );
  expect(again({ ...move, units: new Uint32Array([9, 4]) }).units).toEqual([9, 4]);
});

test('commands are small, and near ids stay small across generations', () => {
  const size = (units) => codec.encode({ ...move, units }).length;
  const near = Array.from({ length: 60 }, (_, index) => 1000 + index);
  expect(codec.encode({ type: 'stop' })).toHaveLength(1);
  expect(size([300])).toBe(5);
  expect(size([300, 302, 305])).toBe(7);
  expect(size(near)).toBeLessThanOrEqual(15);
  expect(size(near.map((id) => id + ((id % 3) << 20)))).toBeLessThanOrEqual(45);
});

test.each([
  [{ type: 'fly' }, /type must be one of "stop", .* not "fly"/],
  [{ type: 'constructor' }, /not "constructor"/],
  [null, /a command must be an object/],
  [{ ...move, x: 1024 }, /move\.x must be a whole number from 0 to 1023, not 1024/],
  [{ ...move, y: 0.5 }, /move\.y .* not 0\.5/],
  [{ ...move, y: '1' }, /move\.y .* not "1"/],
  [{ ...move, x: undefined }, /move\.x .* not undefined/],
  [{ ...move, z: 1 }, /move has no field "z"/],
  [{ ...move, queue: 1 }, /move\.queue must be one of false, true, not 1/],
  [{ ...move, units: [-1] }, /move\.units .* not -1/],
  [{ ...move, units: Array(61).fill(1) }, /at most 60, not a list of 61/],
  [{ type: 'aim', at: 0.5 }, /aim\.at must be an fx value/],
  [{ type: 'say', text: 'x'.repeat(51) }, /at most 50 characters, not a text of length 51/],
  [{ type: 'plan', rows: [[1n]] }, /plan\.rows\[\]\[\] .* not 1n/],
])('a bad order is refused by name (%#)', (order, message) => {
  expect(() => codec.encode(order)).toThrow(message);
  expect(() => codec.encode(order)).toThrow(expect.objectContaining({ code: 'bad-command' }));
});

test('the sender comes from the caller, never from the order', () => {
  expect(again({ ...move, player: 7 }).player).toBe(3);
});

test('an oversized command is refused at both ends', () => {
  const long = commandCodec({ say: { text: field.string(65535) } });
  expect(() => long.encode({ type: 'say', text: 'x'.repeat(MAX_COMMAND_BYTES) })).toThrow(
    'at most 16384 bytes',
  );
  expect(long.decode(new Uint8Array(MAX_COMMAND_BYTES + 1), 0)).toBeUndefined();
});

test('any bytes decode to a valid command or to nothing', () => {
  let valid = 0;
  const checksum = (bytes) => {
    const command = codec.decode(bytes, 3);
    if (command === undefined) return;
    valid++;
    expect(again(command)).toEqual(command);
  };
  fc.assert(fc.property(fc.uint8Array({ maxLength: 12 }), checksum), { seed: 1, numRuns: 20_000 });
  expect(valid).toBeGreaterThan(20);
});

test('a command cut short, or with bytes left over, is nothing', () => {
  const neither = (order) => {
    const bytes = codec.encode(order);
    return !codec.decode(bytes.subarray(0, -1), 0) && !codec.decode(Uint8Array.of(...bytes, 0), 0);
  };
  fc.assert(fc.property(arbitraryOrder({ commands }), neither), runs);
});

const endless = { kind: 'optional' };
endless.of = endless;

test.each([
  [undefined, "a game's commands must be an object"],
  [{ a: null }, 'the command "a" must be an object'],
  [{ a: { x: field.int } }, 'a.x must be a field'],
  [{ a: { player: field.bool() } }, 'a.player has a reserved name'],
  [JSON.parse('{"a":{"__proto__":{"kind":"ids","maxCount":1}}}'), 'a.__proto__ has a reserved name'],
  [{ a: { x: field.int(5, 1) } }, 'the max of a.x'],
  [{ a: { x: field.fixed(0, 65536) } }, 'not fx values'],
  [{ a: { x: field.enum([]) } }, 'a.x needs an array'],
  [{ a: { x: field.ids(1e9) } }, 'the limit of a.x'],
  [{ a: { x: endless } }, 'a.x is nested more than 4 deep'],
])('a bad declaration is refused by name (%#)', (declared, message) => {
  expect(() => commandCodec(declared)).toThrow(message);
});

test.each([20, 50, 1000])('the random bot sends three valid commands a second at %i ms a turn', (turnMs) => {
  const bot = randomBot({ commands, turnMs });
  const random = createRandom(1);
  const orders = Array.from({ length: 300_000 / turnMs }, () => bot({ random })).flat();
  expect(Math.abs(orders.length - 900)).toBeLessThan(90);
  expect(new Set(orders.map((order) => again(order).type)).size).toBe(5);
  expect(randomBot({ commands: {}, turnMs })({ random })).toEqual([]);
});
