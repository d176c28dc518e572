import type { DesyncReport } from '../../../engine/peer/full/desync-report.ts';
import type { LockstepError } from '../../../sim/errors.ts';
import type { Game } from '../../../sim/game.ts';
import type { SetupSpec } from '../../../sim/spec.ts';
import { unpackError } from '../protocol/errors.ts';
import type { MEMBERS, NamesOf } from '../protocol/members.ts';
import type { Encoded, MatchFrame } from '../protocol/messages.ts';
import { ValueCodec } from '../protocol/values.ts';
import type { WorkerMatch } from '../types.ts';
import { ControlsMirror, type CustomControl } from './controls-mirror.ts';
import { Lazy } from './lazy.ts';
import type { Invoke } from './mirror.ts';
import { PredictionMirror } from './prediction-mirror.ts';
import { type StateDecoder, snapshotDecoder, viewDecoder } from './state-decoder.ts';

type Custom = Exclude<NamesOf<typeof MEMBERS.match, 'custom'>, CustomControl> | 'recording' | 'predict';

export class MatchMirror extends ControlsMirror<MatchFrame> {
  readonly facade: WorkerMatch;
  private readonly decoder: StateDecoder;
  private readonly state: Lazy<Encoded>;
  private readonly prediction: PredictionMirror;
  private recordingError: LockstepError | undefined;

  /** `spec` holds what the game's `prepare` gave on this page. */
  constructor(game: Game, spec: SetupSpec, first: MatchFrame, invoke: Invoke, dispose: () => Promise<void>) {
    const newDecoder = (encoded: Encoded): StateDecoder =>
      first.opening?.isView ? viewDecoder(game, spec) : snapshotDecoder(game, spec, encoded);
    const decoder = newDecoder(first.state as Encoded);
    super('match', game, new ValueCodec(game, decoder.libraries.scope), invoke);
    this.decoder = decoder;
    this.state = new Lazy((encoded) => decoder.decode(encoded));
    this.prediction = new PredictionMirror(newDecoder);
    const mirror = this;
    this.facade = this.facadeOf(this.controls(), {
      get state() {
        return mirror.state.value;
      },
      setup: decoder.libraries.setup,
      recording: {
        get error() {
          return mirror.recordingError;
        },
        bytes: () => invoke('recording.bytes', []) as Promise<Uint8Array<ArrayBuffer>>,
        stop: () => invoke('recording.stop', []) as Promise<void>,
      },
      predict: async (options) => {
        const number = await invoke('predict', [options]);
        // Stopping fails only if the match has gone, and its prediction with it.
        return this.prediction.started(this.facade, () =>
          invoke('prediction.stop', [number]).catch(() => {}),
        );
      },
      dispose: () => dispose().finally(() => this.free()),
    } satisfies Pick<WorkerMatch, Custom>) as WorkerMatch;
  }

  /** Frees what the game's codecs hold. The last state is decoded first, since it stays readable. */
  free(): void {
    this.prediction.dispose();
    this.state.decodeNow();
    this.decoder.dispose();
  }

  protected override apply(frame: MatchFrame): void {
    super.apply(frame);
    this.state.set(frame.state);
    this.prediction.apply(frame.prediction);
    this.recordingError ??= frame.recordingError && (unpackError(frame.recordingError) as LockstepError);
  }

  protected override emit(name: string, event: unknown): void {
    const isHeard = this.events.isHeard(name);
    if (name === 'desync' && !isHeard) console.error(`desync on ${(event as DesyncReport).message}`);
    if (name !== 'effect') super.emit(name, event);
    else if (isHeard)
      this.orReport(() => {
        for (const effect of this.values.decode(event as Encoded) as unknown[]) super.emit(name, effect);
      });
  }
}
