export { arbitraryFixed, arbitraryOrder, arbitraryTurns } from '../testkit/arbitraries.ts';
export type { MatchReport, PeerReport } from '../testkit/bot-player.ts';
export { type CheckOptions, type CheckSummary, checkDeterminism } from '../testkit/check/check.ts';
export { CheckError, type CheckFailure } from '../testkit/check/failure.ts';
export type { FaultKind } from '../testkit/check/fault.ts';
export type { LinkConditions, TraceSample } from '../testkit/network/virtual-path.ts';
export { type VirtualMatchOptions, virtualMatch } from '../testkit/virtual-match.ts';
