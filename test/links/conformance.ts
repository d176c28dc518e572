// What every transport must do. A stage gives transports and time, real or virtual:
//   transport(), settle(promise), sleep(ms), and perhaps ready(peers), crash(peer) and close().
import assert from 'node:assert/strict';
import { joinMatch } from 'lockstep-rts';
import { record, replayInfo, verifyReplay } from 'lockstep-rts/replay';
import { ledger } from '../support/ledger.ts';
import { commonHashes } from '../support/table.ts';

const EVENTS = ['turn', 'desync', 'reset', 'end', 'chat'];
const STEP_MS = 20;

export const realTime = {
  settle: (promise) => promise,
  sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
};

export function virtualTime(clock) {
  const settle = (promise) => clock.until(promise);
  return { settle, sleep: (ms) => settle(new Promise((resolve) => clock.after(ms, resolve))) };
}

/** Seats peers on a stage, and makes them all leave afterwards. */
export async function onStage(stage, play) {
  const everyone = [];
  const enter = async (options, transport = stage.transport()) => {
    const match = await joinMatch(ledger, { transport, room: 'r', ...options });
    const heard = Object.fromEntries(EVENTS.map((name) => [name, []]));
    for (const name of EVENTS) match.on(name, (event) => heard[name].push(event));
    everyone.push({ match, transport, heard, recording: record(match) });
    return everyone.at(-1);
  };
  const until = async (isSo, limitMs = 30_000) => {
    for (let spentMs = 0; !isSo(); spentMs += STEP_MS) {
      const states = everyone.map(({ match }) => [
        match.turn,
        match.status.kind,
        match.ending?.error?.message,
      ]);
      assert.ok(spentMs < limitMs, `never came true: ${isSo}\n${JSON.stringify(states)}`);
      await stage.sleep(STEP_MS);
    }
  };
  const seat = async (players, options = {}) => {
    const first = enter({ players, seat: 0, ...options });
    // Where the first to come is the host, that is seat 0.
    await stage.sleep(300);
    const others = Array.from({ length: players - 1 }, (_, at) =>
      enter({ players, seat: at + 1, ...options }),
    );
    const peers = await stage.settle(Promise.all([first, ...others]));
    await until(() => stage.ready?.(peers) ?? true);
    return peers;
  };
  const playOn = (peers, turns) => {
    const turn = Math.max(...peers.map(({ match }) => match.turn)) + turns;
    return until(() => peers.every(({ match }) => match.turn >= turn));
  };
  try {
    await play({ ...stage, seat, until, playOn, enter, join: (options) => stage.settle(enter(options)) });
  } finally {
    for (const { match } of everyone) match.leave();
    await stage.close?.();
  }
}

export const CONFORMANCE = {
  async 'plays to the end, applies each command once, and records a replay that verifies'({ seat, until }) {
    const peers = await seat(3);
    for (const { match } of peers) {
      for (let n = 0; n < 10; n++) match.send({ type: 'add', n });
      match.chat(`from ${match.player}`);
    }
    await until(() =>
      peers.every(({ match, heard }) => `${match.state.counts}` === '10,10,10' && heard.chat.length === 3),
    );
    peers[1].match.send({ type: 'finish' });
    await until(() => peers.every(({ match }) => match.ending));
    const { turn, hash } = peers[0].match;
    for (const { match, recording } of peers) {
      assert.deepEqual([match.ending.reason, match.ending.result], ['finished', { winner: 1 }]);
      const verified = verifyReplay(ledger, recording.bytes());
      assert.deepEqual([verified.ok, verified.turn, verified.hash, match.hash], [true, turn, hash, hash]);
      assert.equal(verified.checked.through, turn);
    }
  },

  async 'names the odd peer and the field in a desync, and repairs it'({ seat, until, playOn }) {
    const peers = await seat(3);
    await playOn(peers, 3);
    peers[2].match.state.comings += 5;
    await until(() => peers.every(({ heard }) => heard.desync.length > 0) && peers[2].heard.reset.length > 0);
    for (const { heard } of peers) assert.deepEqual(heard.desync[0].odd, [2]);
    assert.match(peers[2].heard.desync[0].message, /player 2 differs from players 0, 1: comings is \d/);
    await playOn(peers, 10);
    assert.equal(commonHashes(peers).size, 1);
  },

  async 'pauses on one turn for all, with chat, and resumes'({ seat, until, playOn, sleep }) {
    const peers = await seat(3);
    peers[1].match.pause();
    await until(() => peers.every(({ match }) => match.status.pausedBy === 1));
    await sleep(1000);
    const { turn } = peers[0].match;
    peers[2].match.chat('still there?');
    await until(() => peers.every(({ heard }) => heard.chat.length === 1));
    await sleep(300);
    for (const { match } of peers) assert.equal(match.turn, turn);
    peers[2].match.resume();
    await playOn(peers, 10);
    assert.equal(commonHashes(peers).size, 1);
  },

  async 'lets a player go, and take the seat back by snapshot'({ seat, until, playOn, join, crash }) {
    const [first, second, third] = await seat(3, { timeoutMs: 5000 });
    await playOn([first, second, third], 5);
    if (crash) crash(third);
    else third.match.leave();
    await until(() =>
      [first, second].every(({ heard }) => heard.turn.some(({ left }) => left[0]?.player === 2)),
    );
    await playOn([first, second], 5);
    const back = await join({ secret: third.match.secret });
    const peers = [first, second, back];
    assert.equal(back.match.player, 2);
    back.match.send({ type: 'add', n: 1 });
    await until(() => peers.every(({ match }) => match.state.counts[2] === 1));
    await playOn(peers, 5);
    assert.equal(commonHashes(peers).size, 1);
  },
};

/** For a hosting player. `go` takes the host away. */
export async function guestsOutliveHost({ seat, until, playOn }, go = ({ match }) => match.leave()) {
  const [host, ...guests] = await seat(3);
  await playOn(guests, 5);
  go(host);
  await until(() => guests.every(({ match }) => match.ending));
  for (const { match } of guests) {
    assert.deepEqual([match.ending.reason, match.ending.error.code], ['error', 'host-left']);
    const save = match.save();
    assert.equal(replayInfo(save).lastTurn, match.turn);
    assert.equal(verifyReplay(ledger, save).hash, match.hash);
  }
}
