import type { RelayLimits } from './limits.ts';
import type { Metrics } from './metrics.ts';

/** Where a relay reports. A pino logger is one. */
export type RelayLogger = Record<
  'debug' | 'info' | 'warn' | 'error',
  (fields: object, message: string) => void
>;

/** What every part of one relay shares. */
export interface Context {
  readonly limits: RelayLimits;
  readonly metrics: Metrics;
  readonly log: RelayLogger;
}
