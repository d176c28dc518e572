import { joinMatch, joinView, openLobby, predict } from 'lockstep-rts';
import { record } from 'lockstep-rts/replay';
import { connectWorker, serveMatches } from 'lockstep-rts/worker';
import { onTestFinished, vi } from 'vitest';
import { VirtualNetwork } from '../../testkit/network/virtual-network.ts';

export function portPair() {
  const { port1: page, port2: worker } = new MessageChannel();
  onTestFinished(() => page.close());
  return { page, worker };
}

/** A page and its worker in one thread, joined by a real MessageChannel, with a relay on virtual time. */
export async function rig(game, { referee, functions, link, pageGame = game, ...options } = {}) {
  const network = new VirtualNetwork(1, referee);
  const place = (more) => ({ transport: network.transport(network.machine(link)), room: 'r', ...more });
  const ports = portPair();
  /** What the worker holds, to compare with what the page shows. */
  const real = {};
  const frames = [];
  ports.page.addEventListener('message', ({ data }) => {
    if (data?.method === 'frame') frames.push(data.parameters[2]);
  });
  const keep = (name, open) => async (more) => {
    real[name] = await open(game, place(more));
    return real[name];
  };
  serveMatches(
    game,
    {
      join: keep('match', joinMatch),
      joinView: keep('match', joinView),
      lobby: keep('lobby', openLobby),
      ping() {},
      ...functions,
    },
    { record, predict, ...options, port: ports.worker },
  );
  const worker = await connectWorker(pageGame, ports.page);
  onTestFinished(() => worker.close());
  /** Two round trips: one for the page to answer a frame, and one for the frame that this allows. */
  const settle = () => worker.ping().then(() => worker.ping());
  const run = async (durationMs) => {
    for (let passedMs = 0; passedMs < durationMs; passedMs += 25) {
      network.clock.run(25);
      await settle();
    }
  };
  return {
    ...{ network, place, ports, real, frames, worker, settle, run },
    /** Only microtasks run meanwhile, so the worker's side goes on and the page gets no message. */
    async runBusy(durationMs) {
      for (let passedMs = 0; passedMs < durationMs; passedMs += 25) {
        network.clock.run(25);
        for (let round = 0; round < 8; round++) await undefined;
      }
    },
    /** Lets time pass until a promise settles. The messages of each instant are delivered before the next. */
    async until(promise) {
      let isSettled = false;
      const settled = () => {
        isSettled = true;
      };
      promise.then(settled, settled);
      for (let left = 5000; !isSettled; left--) {
        if (left === 0) throw new Error('the promise did not settle');
        network.clock.run(2);
        await settle();
      }
      return promise;
    },
  };
}

export function heard(subject, name) {
  const events = [];
  subject.on(name, (event) => events.push(event));
  return events;
}

/** The errors that the library raises as unhandled rejections, from now to the end of the test. */
export function reportedErrors() {
  const errors = [];
  const spy = vi.spyOn(Promise, 'reject').mockImplementation((error) => {
    errors.push(error);
    return Promise.resolve();
  });
  onTestFinished(() => spy.mockRestore());
  return errors;
}
