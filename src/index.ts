export type { ChatMessage } from './engine/chat.ts';
export type { DesyncReport } from './engine/peer/report.ts';
export type { Ending, Playback, PlaybackEvents, TurnEvent } from './engine/playback.ts';
export type { RefereeResult } from './engine/referee/game-referee.ts';
export type { MatchSettings } from './engine/settings.ts';
export type { MatchStatus } from './engine/status.ts';
export { type Bot, type BotContext, randomBot } from './sim/bot.ts';
export {
  type Command,
  type CommandDeclarations,
  type Field,
  field,
  type Order,
} from './sim/commands/field.ts';
export { LockstepError } from './sim/errors.ts';
export { type Fixed, fx } from './sim/fx.ts';
export {
  type CommandOf,
  type Departure,
  defineGame,
  type EffectOf,
  type Game,
  type InitContext,
  type OptionsOf,
  type OrderOf,
  type Setup,
  type StateOf,
  type StepContext,
  type ViewOf,
} from './sim/game.ts';
export { math } from './sim/math.ts';
export { createRandom, type Random } from './sim/random.ts';
export { createSimulation, type Simulation } from './sim/simulation.ts';
export type { SetupOptions } from './sim/spec.ts';
export type { Difference } from './sim/state/diff.ts';
export { type ColumnType, type ColumnTypes, Table } from './sim/table.ts';
export { joinMatch, startLocal } from './transport/join.ts';
export { joinView, type ViewMatch, type ViewMatchEvents } from './transport/join-view.ts';
export { type Lobby, openLobby } from './transport/lobby.ts';
export { type LocalRelayOptions, localRelay, type Referee } from './transport/local-relay.ts';
export type { Match, MatchEvents, MatchStats, Member } from './transport/match.ts';
export { type Prediction, type PredictOptions, predict } from './transport/predict.ts';
export { type RefereeOptions, referee } from './transport/referee.ts';
export type { JoinOptions, StartOptions } from './transport/request.ts';
export type { Transport } from './transport/transport.ts';
export { type WebSocketOptions, webSocket } from './transport/web-socket.ts';
