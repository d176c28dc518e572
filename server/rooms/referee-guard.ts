import { createContext, Script } from 'node:vm';
import type { Interrupter } from '../../engine/room/referee/cpu-budget.ts';
import type { Referee } from '../../engine/room/referee/referee.ts';

/**
 * A script's timeout also stops the functions that it calls, and no `catch` in them can hold it. The
 * context is only a place to put the job: it is no sandbox, and the rules run as they do anywhere else.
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
export function interruptible(referee: Referee): Referee {
  const interrupter = vmInterrupter();
  return { forRoom: (hello) => referee.forRoom(hello, interrupter) };
}
