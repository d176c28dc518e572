import assert from 'node:assert/strict';
import { listRooms, openLobby } from 'lockstep-rts';
import { dialStream } from '../../../testkit/network/virtual-stream.ts';
import { roomTransport } from '../../../transport/transport.ts';
import { game, transportOf } from './seeker.ts';

const POLL_MS = 1000;

/** Lobbies that come, change and go, and a reader that polls each relay's list of them. */
export class ListedLobbies {
  /** By room, the lobbies that are open, and the data that each one's owner has last given. */
  private readonly open = new Map<string, { lobby; data: number }>();
  private readonly reader;
  private count = 0;

  constructor(private readonly scenario) {
    this.reader = scenario.network.machine({ rttMs: 20 });
  }

  change() {
    const { open, scenario } = this;
    const data = this.count++;
    const room = scenario.random.pick([...open.keys(), `lobby ${data}`]);
    const entry = open.get(room);
    if (!entry) this.add(room, data);
    else if (scenario.random.int(0, 2) === 0) entry.lobby.leave();
    else {
      entry.data = data;
      entry.lobby.setListing(data);
    }
  }

  /** Polling is what makes a relay copy the others' lists, and so what could leave it with a wrong copy. */
  pollUntil(endMs) {
    const { clock, hosting } = this.scenario;
    for (const relay of hosting.slots) this.pageAt(relay).catch(() => {});
    if (clock.now() < endMs) clock.after(POLL_MS, () => this.pollUntil(endMs));
  }

  /** Every relay must list exactly the open lobbies. They are then left. */
  async conclude() {
    const { clock, hosting } = this.scenario;
    const expected = [...this.open].map(([room, { data }]) => `${room}: ${data}`).sort();
    for (const relay of hosting.slots) {
      const listed = (await clock.until(this.pageAt(relay)))
        .map(({ room, data }) => `${room}: ${data}`)
        .sort();
      assert.deepEqual(listed, expected, `relay ${relay.id} lists [${listed}], not [${expected}]`);
    }
    for (const { lobby } of this.open.values()) lobby.leave();
  }

  private add(room, data) {
    const { scenario, open } = this;
    const transport = transportOf(scenario.network.machine({ rttMs: 40 }), scenario);
    openLobby(game, { transport, room, listed: true, listing: data, timeoutMs: 10_000 }).then(
      (lobby) => {
        open.set(room, { lobby, data });
        lobby.match.catch(() => open.delete(room));
      },
      // It was sent to a dead relay.
      () => {},
    );
  }

  private pageAt(relay) {
    const dial = dialStream(this.reader, () => relay);
    return listRooms(game, { transport: roomTransport(dial, this.reader) });
  }
}
