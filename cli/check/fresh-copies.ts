// What a module sets once and keeps is the same in every later playing, so one process cannot find it. Each batch
// of matches is therefore repeated by fresh copies of the game in other processes, whose histories differ from ours:
//
// - The joiner only ever joins late, so it never runs `init` or the first turns.
// - A newcomer plays one match, and has played nothing before.
// - The veteran first plays a match with another setup, and then the batch from last to first.
// - If modules called the host as they loaded, probes get false results from those calls.
import { fork } from 'node:child_process';
import { extname } from 'node:path';
import type { Review } from '../../testkit/check/check.ts';
import type { Assignment } from '../../testkit/check/copy.ts';
import type { Fault } from '../../testkit/check/fault.ts';
import type { CallKind } from '../../testkit/check/host-calls.ts';
import type { Finding } from '../../testkit/check/shrink.ts';
import { DAYS } from '../../testkit/check/sources.ts';
import type { Cause } from '../../testkit/check/twins.ts';
import { isAllowed } from '../../testkit/check/witness.ts';
import { CopyLink, type Played } from './copy-link.ts';
import type { Distortion, LoadWatch, Site } from './load-watch.ts';
import type { CopyRequest } from './node-copy.ts';
import { warmUpsFor } from './warm-ups.ts';

const BATCH_MATCHES = 20;
const LEAST_WARM_UP_MS = 5000;
const WARM_UP_PATIENCE = 10;
const KEPT_IN_A_MODULE = {
  kind: 'module-state',
  advice:
    "A module keeps something from init, an earlier turn or an earlier match, such as a memo or an edited table. Move it into the state or the cache; if it is a library's, name it in moduleState.",
} as const;

type Trial = (copy: CopyLink) => Promise<Finding | undefined>;

const findingOf = ({ reference }: Played, fault: Fault | undefined): Finding | undefined =>
  fault && { fault, scenario: reference.scenario, needsWholeCheck: true };

export class FreshCopies {
  /** Set if the game cannot be loaded a second time. */
  loadFailure: string | undefined;
  private batch: Played[] = [];
  private joiner: CopyLink | undefined;
  private joining: Promise<Finding | undefined> | undefined;
  private startedAtMs = performance.now();

  constructor(
    private readonly file: string,
    private readonly watch: LoadWatch,
  ) {
    this.joiner = this.start();
  }

  readonly review: Review = async (subject, reference, isLast) => {
    const elapsedMs = performance.now() - this.startedAtMs;
    // The joiner plays one match while this process plays the next.
    let finding = await this.joining;
    if (finding || this.loadFailure) return finding;
    const played = { subject, reference: { ...reference, readings: [], joinSnapshot: undefined }, elapsedMs };
    this.joining = this.join(played, reference.joinSnapshot);
    this.batch.push(played);
    if (isLast || this.batch.length === BATCH_MATCHES) {
      finding = await this.joining;
      if (!this.loadFailure)
        finding ??= (await this.playAsNewcomers()) ?? (await this.playAsVeteran()) ?? (await this.probe());
      await this.close();
      this.batch = [];
    }
    this.startedAtMs = performance.now();
    return finding;
  };

  async close(): Promise<void> {
    await this.joiner?.close();
    this.joiner = undefined;
  }

  private start(distortion?: Distortion): CopyLink {
    const program = new URL(`./node-copy${extname(import.meta.filename)}`, import.meta.url);
    const child = fork(program, { serialization: 'advanced', stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
    const link = new CopyLink(child, (bytes) => child.send(bytes));
    child.on('message', link.receive).send({ file: this.file, distortion } satisfies CopyRequest);
    return link;
  }

  private async join(played: Played, snapshot: Uint8Array | undefined): Promise<Finding | undefined> {
    this.joiner ??= this.start();
    const { joiner } = this;
    this.loadFailure = await joiner.loadFailure;
    if (this.loadFailure) return undefined;
    const how = `for a freshly loaded copy of the game that joins after turn ${played.reference.scenario.joinTurn}`;
    return findingOf(
      played,
      await joiner.repeat(played, { ...KEPT_IN_A_MODULE, how }, { snapshot, isGuarded: true }),
    );
  }

  private async inNewProcess(trial: Trial, distortion?: Distortion): Promise<Finding | undefined> {
    await this.close();
    const copy = this.start(distortion);
    try {
      return await trial(copy);
    } finally {
      await copy.close();
    }
  }

  /** Starting a process is slow, so the joiner's loads the game again. Only a new process is believed if it differs. */
  private async inFreshCopy(trial: Trial): Promise<Finding | undefined> {
    const { joiner } = this;
    const isSame = joiner && (await joiner.reload()) && !(await trial(joiner));
    return isSame ? undefined : this.inNewProcess(trial);
  }

  /** There is one for each match, since a value that is set once may by chance be the same in two. */
  private async playAsNewcomers(): Promise<Finding | undefined> {
    const cause = { ...KEPT_IN_A_MODULE, how: 'in a freshly loaded copy of the game' };
    for (const played of this.batch.toReversed()) {
      const finding = await this.inFreshCopy((copy) => repeatAll(copy, [played], cause));
      if (finding || !this.joiner) return finding;
    }
    return undefined;
  }

  private async playAsVeteran(warmUps = warmUpsFor(this.batch[0])): Promise<Finding | undefined> {
    const how = 'in a freshly loaded copy of the game that has played other matches first';
    const limitMs = LEAST_WARM_UP_MS + WARM_UP_PATIENCE * this.batch[0].elapsedMs;
    let failed = 0;
    const finding = await this.inFreshCopy(async (copy) => {
      failed = 0;
      while (failed < warmUps.length && copy.isRunning && (await copy.play(warmUps[failed], limitMs)))
        failed++;
      return repeatAll(copy, this.batch.toReversed(), { ...KEPT_IN_A_MODULE, how });
    });
    // A match that threw half way may have left a module in a state that no finished turn leaves.
    return finding && failed > 0 ? this.playAsVeteran(warmUps.slice(failed)) : finding;
  }

  private causeAt(key: string): Cause {
    const { what, ...site } = (this.watch.sites.get(key) as Site).sighting;
    return { ...site, how: `with another result where ${what}` };
  }

  private playDistorted(distortion: Distortion, batch: readonly Played[]): Promise<Finding | undefined> {
    const cause = this.causeAt(distortion.sites[0]);
    return this.inNewProcess((copy) => repeatAll(copy, batch, cause, { isGuarded: false }), distortion);
  }

  private async probe(): Promise<Finding | undefined> {
    const { allow = {} } = this.batch[0].subject;
    const all = [...this.watch.sites.values()];
    // Peers do get other times and random numbers, so allowing those cannot excuse a match that they change.
    const varying = all.filter(({ sighting }) => ['clock', 'random'].includes(sighting.kind));
    const suspects = all.filter(
      (site) =>
        varying.includes(site) || !isAllowed(allow, site.sighting.dependency, site.sighting.kind as CallKind),
    );
    if (suspects.length === 0) return undefined;
    for (const bias of ['high', 'low'] as const) {
      const finding = await this.blame({ bias, sites: suspects.map(({ key }) => key) }, this.batch);
      if (finding) return finding;
    }
    return varying.length > 0 ? this.probeDays(varying.map(({ key }) => key)) : undefined;
  }

  /** A module may ask whether it is October, or roll a die for a 3. The two extremes show neither. */
  private async probeDays(sites: readonly string[]): Promise<Finding | undefined> {
    const match = this.batch.slice(0, 1);
    let bias = 0;
    const suspicion = await this.inNewProcess(
      async (copy) => {
        for (; ; bias++) {
          const finding = await repeatAll(copy, match, this.causeAt(sites[0]), { isGuarded: false });
          if (finding || bias === DAYS.length - 1 || !(await copy.reload())) return finding;
        }
      },
      { bias, sites },
    );
    return suspicion && this.blame({ bias, sites }, match);
  }

  private async blame(distortion: Distortion, batch: readonly Played[]): Promise<Finding | undefined> {
    const finding = await this.playDistorted(distortion, batch);
    return finding && this.narrow(distortion, finding);
  }

  /** Halves the distorted sites until one is left. If it takes several together, the first is named. */
  private async narrow({ bias, sites }: Distortion, finding: Finding): Promise<Finding> {
    const match = this.batch.filter(({ reference }) => reference.scenario === finding.scenario);
    const middle = sites.length >> 1;
    for (const half of middle > 0 ? [sites.slice(0, middle), sites.slice(middle)] : []) {
      const narrower = await this.playDistorted({ bias, sites: half }, match);
      if (narrower) return this.narrow({ bias, sites: half }, narrower);
    }
    return finding;
  }
}

async function repeatAll(
  copy: CopyLink,
  batch: readonly Played[],
  cause: Cause,
  how: Partial<Assignment> = { isGuarded: true },
): Promise<Finding | undefined> {
  for (const played of batch) {
    const finding = findingOf(played, await copy.repeat(played, cause, how));
    if (finding) return finding;
  }
  return undefined;
}
