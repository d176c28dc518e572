// The messages between a peer and a room. docs/protocol.md describes them byte by byte.
import { MAX_COMMAND_BYTES } from '../../sim/commands/codec.ts';
import { LockstepError } from '../../sim/errors.ts';
import { MAX_NAME_LENGTH, MAX_PLAYERS } from '../../sim/game.ts';
import { type Credentials, MAX_USER_LENGTH } from './credentials.ts';
import { listingData } from './listing.ts';
import {
  identityFields,
  json,
  MAX_OPTIONS_BYTES,
  MAX_PLAYER_DATA_BYTES,
  seat,
  seatingFields,
  seats,
  seed,
  speedPercent,
  traitsShape,
} from './log.ts';
import { packedEndingShape } from './match-ending.ts';
import { resultFields } from './result.ts';
import { roomName } from './room-name.ts';
import { addedSettings, type MatchSettings, requestedSettingsShape, settingsShape } from './settings.ts';
import {
  bytes,
  extension,
  flag,
  int,
  list,
  oneOf,
  optional,
  record,
  text,
  uint,
  uint32,
  union,
  unpack,
  type ValueOf,
} from './shape.ts';

export const PROTOCOL_VERSION = 1;
/** How much of the protocol's growth this program understands. It rises with each release that adds to it. */
export const REVISION = 1;

/** A player's peer id is their seat. The listed spectators follow, then four ids with a meaning, then the crowd. */
export const FIRST_SPECTATOR = MAX_PLAYERS;
export const MAX_LISTED_SPECTATORS = 128;
export const MAX_SPECTATORS = 2000;
export const MAX_MESH_PLAYERS = 8;
/** The part of a room that fetches and serves its snapshot. */
export const KEEPER = 252;
export const REFEREE = 253;
export const EVERYONE = 254;
export const ROOM = 255;
/** The crowd is the spectators whom a room counts but does not list. Release 1 cannot read their ids. */
export const FIRST_IN_CROWD = 256;
export const MAX_PEER_ID = 2 ** 40;
const MAX_LISTED = MAX_PLAYERS + MAX_LISTED_SPECTATORS;

/** The largest message that a peer sends. */
export const MAX_FRAME_BYTES = 64 * 1024;
export const MAX_SIDE_BYTES = 60 * 1024;
export const MAX_SNAPSHOT_BYTES = 64 * 1024 * 1024;
export const MAX_TURN_BYTES = 16 * 1024 * 1024;
export const MAX_BUNDLE_COMMANDS = 256;
export const MAX_FRAME_TURNS = 1024;
/** A player's commands that are sent but not yet sealed. */
export const MAX_PENDING_COMMANDS = 4096;
export const MAX_PENDING_BYTES = 1024 * 1024;
export const MAX_DELAY_MS = 8000;
/** A peer with nothing to say sends an empty bundle this often, and the room answers. */
export const HEARTBEAT_MS = 250;
export const MAX_SECRET_LENGTH = 128;
export const MAX_TOKEN_LENGTH = 4096;
export const MAX_MESSAGE_LENGTH = 1000;
export const MAX_CHAT_LENGTH = 500;
/** The members that one line or message can name. */
export const MAX_AUDIENCE = MAX_LISTED;
/** A peer's requests that the room has yet to answer. */
export const MAX_PENDING_REQUESTS = 64;

export const peerId = uint(MAX_PEER_ID);
const turn = uint(2 ** 40);
const name = text(MAX_NAME_LENGTH);
const playerData = json(MAX_PLAYER_DATA_BYTES);
const checksums = list(uint32, MAX_FRAME_TURNS);
const ownSettings = (message: { settings: Partial<MatchSettings> }): Partial<MatchSettings> =>
  message.settings;
const sideMessage = { peer: peerId, bytes: bytes(MAX_SIDE_BYTES) };

export const recipientIds = list(peerId, MAX_AUDIENCE);
/** Whom a line or a message is for. Ids pass from one member to another, so it says which roster they are from. */
const audience = record({ ids: recipientIds, rosterVersion: uint() });
export type Audience = ValueOf<typeof audience>;

/** Where a saved game stands, as far as a room must know. */
export const savedShape = record({ ...seatingFields, turn, present: seats });
/** The names that a saved game's players had, by seat. */
export const savedNamesShape = list(name, MAX_PLAYERS);
export type Saved = ValueOf<typeof savedShape>;

/** Release 1 sends these as messages of their own, which a broken link loses. */
const controls = { pause: {}, resume: {}, speed: { percent: speedPercent } };
const lobbyRequests = {
  profile: { name, data: playerData },
  /** "Fetch my setup payload again." */
  revise: {},
  kick: { peer: peerId },
  start: { players: optional(uint(MAX_PLAYERS, 1)) },
};
const requestShape = union({
  ...controls,
  ...lobbyRequests,
  chat: { text: text(MAX_CHAT_LENGTH), to: optional(audience) },
  listing: { data: listingData },
});
/** What a person asks of a room, beside commands. */
export type RoomRequest<Kind = string> = Extract<ValueOf<typeof requestShape>, { kind: Kind }>;
export type ControlRequest = RoomRequest<keyof typeof controls>;
export type LobbyRequest = RoomRequest<keyof typeof lobbyRequests | 'listing'>;

export const toRoom = union({
  hello: {
    protocol: uint(),
    room: roomName,
    token: optional(text(MAX_TOKEN_LENGTH)),
    ...identityFields,
    spectator: flag,
    seat: optional(seat),
    name,
    data: playerData,
    engine: name,
    secret: text(MAX_SECRET_LENGTH),
    /**
     * A random number for each run of the program, which tells it from another that holds the same secret.
     */
    incarnation: uint32,
    /** `return`: the secret must hold a seat already. `again`: this incarnation has been welcomed before. */
    claim: oneOf(['new', 'return', 'again']),
    /** What a peer whose link broke has already received. */
    resume: optional(record({ turn, agreed: turn })),
    clockMs: int,
    // The creator's values below configure the room. A joiner's are compared with the room's.
    lobby: flag,
    thin: flag,
    /** The peers seal their own turns. Those of release 1 stay in the room all match, and signal through it. */
    mesh: flag,
    players: optional(uint(MAX_PLAYERS, 1)),
    vacant: optional(seats),
    seed: optional(seed),
    settings: requestedSettingsShape,
    saved: optional(savedShape),
    /** A thin client runs no rules, and sends none. */
    traits: extension(0, traitsShape),
    /** The sender's `REVISION`. Release 1 sends none, which counts as 0. */
    revision: extension(1, uint()),
    /** A joiner who asks for a default has it compared too, so no value is implied. */
    addedSettings: addedSettings(2, ownSettings, {}),
    /** The numbers of the last request that this incarnation has sent, and of the last `chat` that it has heard. */
    numbers: extension(3, record({ request: uint(), chat: uint() })),
    savedNames: extension(4, savedNamesShape),
    /** Present if the room is to be listed. */
    listing: extension(5, listingData),
  },
  bundle: {
    /** The sender's clock, since its last bundle or its hello. */
    elapsedMs: uint(),
    /** It has turns that it has not had time to run. */
    busy: flag,
    /** For the first turn that it has not closed. */
    commands: list(bytes(MAX_COMMAND_BYTES), MAX_BUNDLE_COMMANDS),
    /** How many more turns it has no more commands for. */
    closes: uint(),
    checksums,
  },
  side: sideMessage,
  /** "I have caught up: wait for me, and count my checksums, which start after this turn." */
  enter: { turn },
  /** "I have no good state: do not wait for me." */
  sitOut: {},
  delay: { ms: uint(MAX_DELAY_MS) },
  ...controls,
  leave: {},
  ready: { payload: uint32, ready: flag, round: extension(0, uint()) },
  ...lobbyRequests,
  /**
   * Sent on each new link until it is answered. `ageMs` is how old the sender's knowledge of the room was when it
   * asked, plus the time since; 0 if the link was up.
   */
  request: { number: uint(), ageMs: uint(), request: requestShape },
  /** "The rules have ended the match." It comes before that turn's checksum, and again on each new link. */
  result: resultFields,
  /** A side message for several members. Without `to`, for all who are listed. */
  multicast: { to: optional(audience), bytes: sideMessage.bytes },
  /** Like `leave`, after the match has run its course, but the link stays open for chat. */
  linger: {},
});

const memberFlags = { connected: flag, ready: flag };
const memberFields = { id: peerId, name, data: playerData, engine: name, ...memberFlags };
export const rosterEntryShape = record({ ...memberFields, user: optional(text(MAX_USER_LENGTH)) });

/** From one version of a roster to a later one. */
export const rosterChangesShape = record({
  /** They start from an empty roster, as the first on each link do. */
  isWhole: flag,
  version: uint(),
  owner: peerId,
  /** The checksum of the room's setup payload, once it has one. */
  payload: optional(uint32),
  gone: list(peerId, MAX_LISTED),
  entries: list(rosterEntryShape, MAX_LISTED),
  flags: list(record({ id: peerId, ...memberFlags }), MAX_LISTED),
});
export type RosterChanges = ValueOf<typeof rosterChangesShape>;

export const verdictFields = {
  turn,
  /** The peers, by the checksum that they gave. Unless it is a tie, the first group is believed. */
  groups: list(list(peerId, MAX_PLAYERS + 1), MAX_PLAYERS + 1),
  tie: flag,
  /** Those who may not repair. */
  stopped: list(peerId, MAX_PLAYERS),
};

export const toPeer = union({
  /** Its code and message are the same in every version of the protocol. The link closes after it. */
  refusal: { code: name, message: text(MAX_MESSAGE_LENGTH), ending: extension(0, packedEndingShape) },
  turns: {
    /** The room's clock, since its last `turns` or its welcome. */
    elapsedMs: uint(),
    /** The change in the slowest transit of this peer's bundles since the last report. */
    transitChangeMs: optional(int),
    turns: list(bytes(MAX_TURN_BYTES), MAX_FRAME_TURNS),
    checksums,
  },
  side: sideMessage,
  /** A transit is the receiver's clock on arrival less the sender's on sending. */
  welcome: { clockMs: int, transitMs: int },
  /** For release 1. Later clients are sent `rosterChanges`. */
  roster: {
    self: peerId,
    owner: peerId,
    payload: optional(uint32),
    members: list(record(memberFields), MAX_LISTED),
  },
  start: {
    ...seatingFields,
    settings: settingsShape,
    refereed: flag,
    /** The turn that the room's log starts after. */
    origin: turn,
    /**
     * The seats in the match when the room started, and those of them that a member held. Only the mesh clients
     * of release 1 read them.
     */
    present: seats,
    founders: seats,
    /** The `turns` messages that follow start after these. */
    after: turn,
    agreed: turn,
    /** The last turn that was sealed when this peer connected. */
    sealed: turn,
    /** How many of this seat's commands the log holds up to `sealed`. */
    loggedCommands: uint(),
    /** The room is waiting for this peer already. */
    awaited: flag,
    addedSettings: addedSettings(0, ownSettings),
  },
  pace: {
    turn: int,
    atMs: int,
    percent: speedPercent,
    running: flag,
    pausedBy: optional(seat),
    speedSetBy: extension(0, seat),
  },
  waiting: {
    stalls: list(
      record({ player: optional(seat), cause: oneOf(['network', 'cpu', 'store']) }),
      MAX_PLAYERS + 1,
    ),
  },
  verdict: verdictFields,
  answer: { number: uint(), failure: optional(text(MAX_MESSAGE_LENGTH)) },
  chat: { number: uint(), from: peerId, name, text: text(MAX_CHAT_LENGTH), to: optional(recipientIds) },
  /** By seat. That of `pausedBy` is running down. */
  budgets: { leftMs: list(uint(), MAX_PLAYERS), pausedBy: optional(seat) },
  rosterChanges: {
    self: peerId,
    /** With `resetReady`: it changes whenever the receiver must say again that it is ready. */
    round: optional(uint()),
    /** For a receiver in the crowd, its own entry when that is new. */
    own: optional(rosterEntryShape),
    /** `RosterChanges`, packed once for all who need the same. */
    changes: bytes(MAX_TURN_BYTES),
  },
  crowd: { count: uint() },
});

/** What the creator gives the room and the room gives everyone, unread: too large for one message. */
export const setupPayloadShape = record({
  options: bytes(MAX_OPTIONS_BYTES),
  snapshot: optional(bytes(MAX_SNAPSHOT_BYTES)),
});
export type SetupPayload = ValueOf<typeof setupPayloadShape>;

export type ToRoom = ValueOf<typeof toRoom>;
export type ToPeer = ValueOf<typeof toPeer>;
export type ClientMessage<Kind extends ToRoom['kind']> = Extract<ToRoom, { kind: Kind }>;
export type ServerMessage<Kind extends ToPeer['kind']> = Extract<ToPeer, { kind: Kind }>;
export type Hello = ClientMessage<'hello'> & { readonly credentials?: Credentials };
export type Verdict = Omit<ServerMessage<'verdict'>, 'kind'>;
export type RosterEntry = ValueOf<typeof rosterEntryShape>;

/** Reads a connection's first message. The version comes first, so that any two can refuse each other. */
export function readHello(frame: Uint8Array): Hello {
  if (frame[0] !== 0 || frame.length < 2)
    throw new LockstepError('malformed', 'the first message must be a hello');
  if (frame[1] !== PROTOCOL_VERSION) {
    const message = `the relay speaks protocol ${PROTOCOL_VERSION}, but this program speaks protocol ${frame[1]}`;
    throw new LockstepError('protocol-mismatch', message);
  }
  return unpack(toRoom, frame) as Hello;
}
