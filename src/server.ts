export { type Relay, type RelayOptions, startRelay } from './server/relay.ts';
