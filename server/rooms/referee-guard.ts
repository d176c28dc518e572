import { createContext, Script } from 'node:vm';
import type { Interrupter } from '../../engine/room/referee/cpu-budget.ts';
import type { Referees } from '../../engine/room/referees.ts';

/**
 * Runs a job with a time limit. The timeout of a `vm` script also stops the functions that the script calls,
 * and they cannot catch it. The `vm` context only passes the job in: it is not a sandbox.
 */
export function vmInterrupter(): Interrupter {
  const context = createContext({ job: undefined });
  const script = new Script('job()');
  return (job, timeoutMs) => {
    context.job = job;
    try {
      script.runInContext(context, { timeout: timeoutMs, displayErrors: false });
      return true;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return false;
      throw error;
    } finally {
      context.job = undefined;
    }
  };
}

/** The same referee, but rules that never return are stopped, and close only their own room. */
export function interruptible(referee: Referees): Referees {
  const interrupter = vmInterrupter();
  return { ...referee, forRoom: (hello) => referee.forRoom(hello, interrupter) };
}
