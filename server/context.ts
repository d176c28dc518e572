import type { Clock } from '../engine/time/clock.ts';
import type { RelayLimits } from './limits.ts';
import type { Metrics } from './metrics.ts';

/** Receives a relay's log lines. A pino logger fits this type. */
export type RelayLogger = Record<
  'debug' | 'info' | 'warn' | 'error',
  (fields: object, message: string) => void
>;

/** A logger that throws, as on a full disk, loses that line and stops no room. */
export function guardedLogger(logger: RelayLogger | undefined): RelayLogger {
  const guarded =
    (level: keyof RelayLogger) =>
    (fields: object, message: string): void => {
      try {
        logger?.[level](fields, message);
      } catch {
        // There is nowhere left to report it.
      }
    };
  return { debug: guarded('debug'), info: guarded('info'), warn: guarded('warn'), error: guarded('error') };
}

/** What every part of one relay shares. */
export interface Context {
  /** Rooms, leases and retries take their time from here, so that a simulation can run them on virtual time. */
  readonly clock: Clock;
  readonly limits: Required<RelayLimits>;
  readonly metrics: Metrics;
  readonly log: RelayLogger;
}

export const sleep = (clock: Clock, delayMs: number): Promise<void> =>
  new Promise((resolve) => clock.after(delayMs, resolve));
