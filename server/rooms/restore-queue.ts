import { SlicedJob } from '../../engine/playback/sliced-job.ts';
import type { Clock } from '../../engine/time/clock.ts';
import type { Steps } from '../../sim/world.ts';

/**
 * This many jobs take turns. With one, a very long log would keep every other room waiting. With all, no room
 * would be back until nearly the last was.
 */
const SIDE_BY_SIDE = 4;

/** Reads stored rooms back, one slice to a timer, so that the running rooms play on and keep their leases. */
export class RestoreQueue {
  /** Each does one slice of a job, and returns whether the job is over. */
  private readonly jobs: (() => boolean)[] = [];

  constructor(private readonly clock: Clock) {}

  /** `check` is called before each slice, and throws to give the job up. */
  run<Result>(steps: Steps<Result>, check: () => void): Promise<Result> {
    return new Promise((resolve, reject) => {
      function* resolving(): Steps {
        resolve(yield* steps);
      }
      const job = new SlicedJob(resolving(), () => this.clock.now());
      const advance = (): boolean => {
        try {
          check();
          return job.advance();
        } catch (error) {
          job.cancel();
          reject(error);
          return true;
        }
      };
      if (this.jobs.push(advance) === 1) this.schedule();
    });
  }

  private schedule(): void {
    this.clock.after(0, () => {
      const { jobs } = this;
      const isOver = jobs[0]();
      const [job] = jobs.splice(0, 1);
      if (!isOver) jobs.splice(SIDE_BY_SIDE - 1, 0, job);
      if (jobs.length > 0) this.schedule();
    });
  }
}
