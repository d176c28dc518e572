import type { Game } from '../../../sim/game.ts';
import type { World } from '../../../sim/world.ts';
import { packError } from '../protocol/errors.ts';
import type { Encoded } from '../protocol/messages.ts';
import { ValueCodec } from '../protocol/values.ts';

/** Encodes what the page draws of one world: its snapshot, or else a view of it. */
export class StateEncoder {
  private readonly values: ValueCodec;

  constructor(
    readonly world: World,
    private readonly view: Game['view'],
    /** Whether the world is hashed each turn. If so, the bytes that were hashed are its snapshot already. */
    private readonly isHashed: boolean,
  ) {
    this.values = new ValueCodec(world.game, world.libraries.scope);
  }

  encode(player: number): Encoded {
    const { world, view } = this;
    if (view)
      return world.besideRules(() =>
        this.values.encode('view', () => view(world.state, player, world.setup)),
      );
    try {
      if (!this.isHashed) world.updateHash();
      return world.snapshot().slice();
    } catch (error) {
      return packError(error);
    }
  }
}
