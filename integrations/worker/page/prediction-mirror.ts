import type { Prediction } from '../../../match/predict.ts';
import type { Encoded, PredictionFrame } from '../protocol/messages.ts';
import type { WorkerMatch } from '../types.ts';
import { Alpha } from './alpha.ts';
import { Lazy } from './lazy.ts';
import type { StateDecoder } from './state-decoder.ts';

/** The page's side of a match's predictions, of which one runs at a time. */
export class PredictionMirror {
  private readonly alpha = new Alpha();
  private readonly state: Lazy<Encoded>;
  private decoder: StateDecoder | undefined;
  private frame: PredictionFrame | undefined;
  private running: Prediction | undefined;

  constructor(newDecoder: (first: Encoded) => StateDecoder) {
    this.state = new Lazy((encoded) => {
      this.decoder ??= newDecoder(encoded);
      return this.decoder.decode(encoded);
    });
  }

  apply(frame: PredictionFrame | undefined): void {
    this.frame = frame ?? this.frame;
    this.alpha.set(frame?.phase);
    this.state.set(frame?.state);
  }

  /** Call it once the worker has started a prediction, and has sent its first frame. */
  started(match: WorkerMatch, stopInWorker: () => void): Prediction {
    const { state, alpha } = this;
    const frame = (): PredictionFrame | undefined =>
      this.running === prediction && !match.ending ? this.frame : undefined;
    const prediction: Prediction = {
      get state() {
        return frame()?.state ? state.value : match.state;
      },
      get turn() {
        return frame()?.turn ?? match.turn;
      },
      get alpha() {
        return frame()?.state ? alpha.value : match.alpha;
      },
      get fallback() {
        return frame()?.fallback;
      },
      stop: () => {
        if (!frame()) return;
        this.dispose();
        stopInWorker();
      },
    };
    this.running = prediction;
    return prediction;
  }

  dispose(): void {
    this.decoder?.dispose();
    this.running = this.decoder = undefined;
  }
}
