import type { Game } from '../../../sim/game.ts';
import type { MEMBERS, NamesOf } from '../protocol/members.ts';
import type { Encoded, ViewFrame } from '../protocol/messages.ts';
import { ValueCodec } from '../protocol/values.ts';
import type { WorkerViewMatch } from '../types.ts';
import { ControlsMirror, type CustomControl } from './controls-mirror.ts';
import { Lazy } from './lazy.ts';
import type { Invoke } from './mirror.ts';

type Custom = Exclude<NamesOf<typeof MEMBERS.view, 'custom'>, CustomControl> | 'dispose';

/** The mirror of a thin client. */
export class ViewMirror extends ControlsMirror<ViewFrame> {
  readonly facade: object;
  private readonly view = new Lazy<Encoded>((encoded) => this.values.decode(encoded));
  private readonly previous = new Lazy<Encoded>((encoded) => this.values.decode(encoded));
  private readonly predicted = new Lazy<Encoded | null>((encoded) =>
    encoded ? this.values.decode(encoded) : this.view.value,
  );

  constructor(game: Game, invoke: Invoke, dispose: () => Promise<void>) {
    super('view', game, new ValueCodec(game), invoke);
    const { view, previous, predicted } = this;
    this.facade = this.facadeOf(this.controls(), {
      get view() {
        return view.value;
      },
      get previous() {
        return previous.value;
      },
      get predicted() {
        return predicted.value;
      },
      dispose,
    } satisfies Pick<WorkerViewMatch, Custom>);
  }

  protected override apply(frame: ViewFrame): void {
    super.apply(frame);
    this.view.set(frame.view);
    this.previous.set(frame.previous);
    this.predicted.set(frame.predicted);
  }
}
