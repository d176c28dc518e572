import { PREDICTED_WORLD, type PredictionInternals } from '../../../match/internals.ts';
import type { Match } from '../../../match/match.ts';
import type { Prediction } from '../../../match/predict.ts';
import type { Game } from '../../../sim/game.ts';
import type { World } from '../../../sim/world.ts';
import type { PredictionFrame } from '../protocol/messages.ts';
import { phaseOf } from './controls-feed.ts';
import { StateEncoder } from './state-encoder.ts';

/** A prediction's part in the frames of its match. */
export class PredictionFeed {
  /** Set when something has happened that can change the predicted state without changing its turn. */
  isStale = true;
  private sentTurn: number | undefined;
  private encoder: StateEncoder | undefined;

  constructor(
    readonly prediction: Prediction,
    private readonly match: Match,
    private readonly confirmed: World,
    private readonly view: Game['view'],
  ) {}

  get hasChanged(): boolean {
    return this.isStale || this.prediction.turn !== this.sentTurn;
  }

  capture(): PredictionFrame | undefined {
    if (!this.hasChanged) return undefined;
    const { prediction, match, confirmed } = this;
    const world = (prediction as Prediction & PredictionInternals)[PREDICTED_WORLD]();
    if (world !== confirmed && this.encoder?.world !== world)
      this.encoder = new StateEncoder(world, this.view, false);
    const { turn } = world;
    const state = world === confirmed ? undefined : this.encoder?.encode(match.player);
    const phase = phaseOf(prediction.alpha, match.setup.turnMs / match.speed);
    this.isStale = false;
    this.sentTurn = turn;
    // A guess can reach a state that cannot be encoded, and that the match never reaches.
    if (state && !(state instanceof Uint8Array)) return { turn: confirmed.turn, fallback: 'error', phase };
    return { turn, fallback: prediction.fallback, phase, state };
  }
}
