export { connectWorker } from '../integrations/worker/page/connect.ts';
export type {
  WorkerConnection,
  WorkerLobby,
  WorkerMatch,
  WorkerViewMatch,
} from '../integrations/worker/types.ts';
export { serveMatches } from '../integrations/worker/worker/serve.ts';
export type { ServeOptions } from '../integrations/worker/worker/serve-options.ts';
