// Modules may call the host as they load for reasons that never touch a match, such as to note the time. So such
// a call is only noted here. It is a fault if a copy of the game that gets other results from it plays differently.
import type { MatchGlobals } from '../../sim/libraries/match-globals.ts';
import type { Sighting } from '../../testkit/check/fault.ts';
import type { HostCall, HostListener } from '../../testkit/check/host-calls.ts';
import { currentCaller, packageOf } from '../../testkit/check/places.ts';
import { type Bias, sourceOf } from '../../testkit/check/sources.ts';
import { sightingOf } from '../../testkit/check/witness.ts';

/** Reading the stack is slow, so once a site has made this many calls of maths, only one call in as many reads it. */
const CALLS_A_SAMPLE = 1024;
/** Large enough to outlast the rounding of a table to whole numbers. */
const DISTORTION = 0.25;
/** These run while the game loads, and are no part of it. */
const COMPILERS: readonly unknown[] = ['tsx', 'esbuild'];

/** Which sites a copy gets false results from, and which. */
export interface Distortion {
  readonly bias: Exclude<Bias, 'usual'>;
  readonly sites: readonly string[];
}

/** One place in the code that calls one function of the host. */
export interface Site {
  readonly key: string;
  readonly sighting: Sighting;
  readonly source: MatchGlobals;
  readonly bias: Distortion['bias'] | undefined;
  calls: number;
}

function distorted(call: HostCall, result: unknown, bias: Distortion['bias']): unknown {
  const { kind } = call;
  if (kind === 'comparator') return (result as unknown[]).reverse();
  if (typeof result === 'string') return bias === 'low' ? `!${result}` : `${result}~`;
  if (kind === 'locale' && result?.constructor === Object)
    return Object.fromEntries(
      Object.entries(result).map(([key, each]) => [key, distorted(call, each, bias)]),
    );
  if (typeof result !== 'number') return result;
  if (kind === 'locale') return bias === 'low' ? -result : result + 1;
  return result + (bias === 'low' ? -DISTORTION : DISTORTION) * (Math.abs(result) + 1);
}

/** Listens while the game's modules load, and while its `prepare` runs. */
export class LoadWatch implements HostListener {
  readonly sites = new Map<string, Site>();
  isPreparing = false;
  private readonly latest = new Map<string, Site>();

  constructor(private readonly distortion?: Distortion) {}

  intercept(call: HostCall): unknown {
    const site = call.kind === 'async' ? undefined : this.siteOf(call);
    if (!site) return call.run();
    // Every copy loads with the same clock and random numbers, so that only a distortion makes them differ.
    const { bias } = site;
    if (call.runWith && (bias !== undefined || !this.isPreparing)) return call.runWith(site.source);
    return bias === undefined ? call.run() : distorted(call, call.run(), bias);
  }

  private siteOf(call: HostCall): Site | undefined {
    const latest = this.latest.get(call.name);
    const isBusy = latest && call.kind === 'host-math' && ++latest.calls > CALLS_A_SAMPLE;
    if (isBusy && latest.calls % CALLS_A_SAMPLE !== 0) return latest;
    const caller = currentCaller();
    const dependency = packageOf(caller);
    if (caller === '' || caller.startsWith('node:') || COMPILERS.includes(dependency)) return undefined;
    const key = `${call.name} ${caller}`;
    const site = this.sites.get(key) ?? this.newSite(key, call, dependency);
    this.sites.set(key, site);
    this.latest.set(call.name, site);
    return site;
  }

  private newSite(key: string, call: HostCall, dependency: string | undefined): Site {
    const bias = this.distortion?.sites.includes(key) ? this.distortion.bias : undefined;
    const sighting = sightingOf(call, dependency, true);
    const what = `${sighting.what} ${this.isPreparing ? 'in prepare' : 'while it loads'}`;
    const source = sourceOf(bias ?? 'usual', key.replace(/ .*[\\/]/, ' '));
    return { key, sighting: { ...sighting, what }, source, bias, calls: 0 };
  }
}
