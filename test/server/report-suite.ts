// What a relay tells its operator, on every store. Redis runs it among the system tests.
import { SignJWT } from 'jose';
import { openLobby, webSocket } from 'lockstep-rts';
import { verifyReplay } from 'lockstep-rts/replay';
import { expect, onTestFinished, test } from 'vitest';
import { game, memoryLogger, metric, player, playOn, relayWith, table, until } from './support.ts';

const tokenSecret = 'thirty-two bytes, or a few more..';
const mint = (sub, seat, lockstep?) =>
  new SignJWT({ room: 'r', sub, seat, lockstep })
    .setProtectedHeader({ alg: 'HS256' })
    .setExpirationTime('1h')
    .sign(Buffer.from(tokenSecret));

export async function playToEnd(players, winner = 0) {
  await playOn(players, 3);
  players[winner].match.send({ type: 'finish' });
  await until(() => players.every(({ match }) => match.ending));
}

/** `prepare` makes an empty place, and returns its relay options and, if it keeps replays, how to read one. */
export function reportSuite(prepare, { isDurable }) {
  const reporting = async (options = {}, place = prepare()) => {
    const reports = [];
    const logger = memoryLogger();
    const relay = await relayWith({
      ...(await place).options,
      logger,
      onEnd: (report) => reports.push(report),
      ...options,
    });
    return { relay, url: relay.url, reports, logger, place: await place };
  };

  test('each match of a name is reported, with its result, its users and its replay', async () => {
    const { url, relay, reports, place } = await reporting({ tokenSecret });
    for (const winner of [0, 1]) {
      const join = async (sub, seat) =>
        player(url, { players: 3, vacant: [2], token: await mint(sub, seat) });
      const players = await Promise.all(['ada', 'bob'].map(join));
      await playToEnd(players, winner);
      const { turn, hash } = players[0].match;
      const { replay, ...report } = await until(() => reports[winner]);
      expect(report).toEqual({
        ...{ id: expect.stringMatching(/^[0-9a-f]{32}$/), room: 'r', game: 'ledger', version: '1' },
        ...{ reason: 'finished', turn, agreed: true, result: { winner }, refereed: false },
        claims: [{ seats: [0, 1], turn, result: { winner } }],
        players: ['ada', 'bob'].map((user, seat) => ({ seat, user })),
      });
      if (isDurable) expect(verifyReplay(game, await place.read(replay))).toMatchObject({ ok: true, hash });
      else expect(replay).toBeUndefined();
    }
    expect(new Set(reports.map(({ id }) => id)).size).toBe(2);
    await relay.close();
    expect([reports.length, await place.countReports?.()]).toEqual([2, isDurable ? 0 : undefined]);
  });

  test('a hook that throws is called again, and one that hangs keeps no match or report waiting', async () => {
    const calls = [];
    const onEnd = (report) => {
      const isFirst = calls.push({ ...report }) === 1;
      report.reason = 'spoilt';
      if (report.room !== 'r') return new Promise(() => {});
      if (isFirst) throw Object.create(null);
    };
    const { url, relay } = await reporting({ onEnd });
    const bystanders = await table([url, url], { room: 'other' });
    for (const room of ['r', 'hangs', 'hangs too']) await playToEnd(await table([url], { room }));
    await until(async () => calls.length === 4 && (await metric(relay, 'reports_waiting')) === 2);
    const [first, again] = calls.filter(({ room }) => room === 'r');
    expect(again).toEqual(first);
    expect([
      await metric(relay, 'report_errors_total'),
      await metric(relay, 'reports_delivered_total'),
    ]).toEqual([1, 1]);
    await playOn(bystanders);
  });

  test('rooms can be seen and closed; a closed match is reported, and a lobby is not', async () => {
    const { url, relay, reports } = await reporting();
    const players = await table([url, url], { room: '<b>/../r', name: 'Ada' });
    await player(url, { room: '<b>/../r', spectator: true });
    const lobby = await openLobby(game, { transport: webSocket(url), room: 'a', players: 4 });
    onTestFinished(() => lobby.leave());
    await playOn(players, 2);
    const seats = [0, 1].map((seat) => ({ seat, name: 'Ada', connected: true }));
    expect(await relay.rooms()).toMatchObject([
      {
        room: '<b>/../r',
        game: 'ledger',
        version: '1',
        seats: 2,
        started: true,
        players: seats,
        spectators: 1,
      },
      { room: 'a', seats: 4, started: false, turn: 0, players: [{ seat: 0 }], spectators: 0 },
    ]);

    const closed = [
      relay.closeRoom('a'),
      relay.closeRoom('<b>/../r', 'Maintenance'),
      relay.closeRoom('none'),
    ];
    expect([await Promise.all(closed), await relay.rooms()]).toEqual([[true, true, false], []]);
    await expect(lobby.match).rejects.toMatchObject({ code: 'room-closed' });
    await until(() => players.every(({ match }) => match.ending) && reports.length > 0);
    expect(players[1].match.ending.error).toMatchObject({
      code: 'room-closed',
      message: expect.stringContaining('Maintenance'),
    });
    expect(reports).toMatchObject([
      { room: '<b>/../r', reason: 'closed', code: 'room-closed', agreed: false },
    ]);
    await playOn(await table([url], { room: '<b>/../r' }), 2);
    for (const bad of [[], ['a', ''], ['a', 7]])
      await expect(relay.closeRoom(...bad)).rejects.toMatchObject({ code: 'bad-argument' });
  });

  if (!isDurable) {
    test('closing reports the matches that it ends, and logs what it could not deliver', async () => {
      const { url, relay, logger } = await reporting({ onEnd: () => Promise.reject(new Error('down')) });
      await table([url]);
      await relay.close();
      expect(logger.lines.filter(({ level }) => level === 'error')).toMatchObject([
        { message: 'gave up a report', report: { reason: 'closed', code: 'relay-closed' } },
      ]);
    });
    return;
  }

  test('a match that is handed over is reported once, by the relay that it ends on', async () => {
    const first = await reporting({ tokenSecret });
    const lockstep = { players: 2, label: 'final' };
    const join = async (sub, seat) => player(first.url, { token: await mint(sub, seat, lockstep) });
    const players = await Promise.all(['ada', 'bob'].map(join));
    await playOn(players, 2);
    await first.relay.close();
    const second = await reporting({ tokenSecret, port: first.relay.port }, first.place);
    await playToEnd(players);
    await until(() => second.reports.length > 0);
    expect([first.reports, second.reports]).toMatchObject([
      [],
      [{ reason: 'finished', agreed: true, label: 'final', players: [{ user: 'ada' }, { user: 'bob' }] }],
    ]);
  });

  test('a result is delivered although its room never closed, and nobody asks for the room again', async () => {
    const first = await reporting();
    const players = await table([first.url, first.url], { spectatorDelayMs: 1000 });
    const closed = new Promise((resolve) => players[0].match.on('end', () => resolve(first.relay.close())));
    await playOn(players, 3);
    players[1].match.send({ type: 'finish' });
    await closed;
    players[1].match.leave();
    const { reports, place } = await reporting({}, first.place);
    const report = await until(() => reports[0]);
    expect([first.reports, report]).toMatchObject([[], { agreed: true, result: { winner: 1 } }]);
    expect(verifyReplay(game, await place.read(report.replay))).toMatchObject({
      ok: true,
      hash: players[0].match.hash,
    });
  });

  test('a match that no relay takes up is reported as lost when it expires', async () => {
    const limits = { storedRoomMs: 1000 };
    const first = await reporting({ limits });
    const [{ match }] = await table([first.url]);
    await first.relay.close();
    match.leave();
    const { reports } = await reporting({ limits }, first.place);
    expect(await until(() => reports[0])).toMatchObject({
      reason: 'lost',
      agreed: false,
      players: [{ seat: 0 }],
    });
  });

  test('a room that is only stored can be closed', async () => {
    const first = await reporting();
    const [{ match }] = await table([first.url]);
    await first.relay.close();
    match.leave();
    const { relay, url } = await reporting({}, first.place);
    expect(await relay.closeRoom('r')).toBe(true);
    await expect(player(url, { secret: match.secret })).rejects.toMatchObject({ code: 'no-room' });
  });
}
