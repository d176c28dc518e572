import { Counter, Gauge, Registry } from 'prom-client';
import type { MemoryBudget } from '../engine/room/memory-budget.ts';

const GAUGES = {
  rooms: ['lockstep_rooms', 'Rooms that this relay runs.'],
  connections: ['lockstep_connections', 'Open connections.'],
  pipes: ['lockstep_piped_connections', 'Connections passed on to another relay.'],
  datagramClients: ['lockstep_datagram_connections', 'Connections whose turns go as datagrams.'],
  waiting: ['lockstep_waiting_players', 'Players in the queues that this relay runs.'],
  failingRooms: ['lockstep_rooms_waiting_for_store', 'Rooms whose last write failed.'],
  reportsWaiting: ['lockstep_reports_waiting', 'Reports of matches that this relay is trying to deliver.'],
} as const;

const TOTALS = {
  messagesIn: ['lockstep_messages_received_total', 'Messages read.'],
  messagesOut: ['lockstep_messages_sent_total', 'Messages sent.'],
  bytesIn: ['lockstep_received_bytes_total', 'Payload read.'],
  bytesOut: ['lockstep_sent_bytes_total', 'Payload sent.'],
  datagramsIn: ['lockstep_datagrams_received_total', 'Packets read from data channels.'],
  datagramsOut: ['lockstep_datagrams_sent_total', 'Packets sent on data channels.'],
  datagramOffers: ['lockstep_datagram_offers_total', 'Data channels offered.'],
  datagramFallbacks: ['lockstep_datagram_fallbacks_total', 'Times that datagrams stopped getting through.'],
  throttles: ['lockstep_throttles_total', 'Times that a fast sender was paused.'],
  roomsCreated: ['lockstep_rooms_created_total', 'Rooms created.'],
  roomsRestored: ['lockstep_rooms_restored_total', 'Rooms taken up from the store.'],
  pairings: ['lockstep_pairings_total', 'Groups that the queues have sent to a room.'],
  listPages: ['lockstep_list_pages_total', 'Pages of the room list served.'],
  writes: ['lockstep_store_writes_total', 'Writes that the store accepted.'],
  writeSeconds: ['lockstep_store_write_seconds_total', 'Time that rooms waited for those writes.'],
  logsRepaired: ['lockstep_store_repairs_total', 'Times that lost writes were written again.'],
  logsLost: ['lockstep_store_losses_total', 'Rooms of which the store lost turns for good.'],
  writeErrors: ['lockstep_store_errors_total', 'Writes that failed.'],
  reportsDelivered: ['lockstep_reports_delivered_total', 'Reports of matches that were delivered.'],
  reportErrors: ['lockstep_report_errors_total', 'Deliveries that failed.'],
  reportsDropped: ['lockstep_reports_dropped_total', 'Reports that were given up.'],
} as const;

export type Counts = Record<keyof typeof GAUGES | keyof typeof TOTALS, number>;

/** A relay's own registry. Hot paths add to plain numbers, which are read only on a scrape. */
export class Metrics {
  readonly counts = Object.fromEntries(
    Object.keys({ ...GAUGES, ...TOTALS }).map((key) => [key, 0]),
  ) as Counts;
  readonly registry = new Registry();
  readonly refusals = this.byCode('lockstep_refusals_total', 'Connections turned away before a room.');
  readonly cuts = this.byCode('lockstep_cuts_total', 'Connections cut for passing a limit.');
  readonly closures = this.byCode('lockstep_rooms_closed_total', 'Rooms closed.');

  constructor() {
    const read = (key: string) => (): number => this.counts[key as keyof Counts];
    for (const [key, [name, help]] of Object.entries(GAUGES)) this.gauge(name, help, read(key));
    for (const [key, [name, help]] of Object.entries(TOTALS)) this.total(name, help, read(key));
    // prom-client's own process metrics start monitors that cannot be stopped when a relay closes.
    this.gauge('process_resident_memory_bytes', 'Resident memory.', process.memoryUsage.rss);
    this.total('process_cpu_seconds_total', 'User and system CPU time.', () => {
      const { user, system } = process.cpuUsage();
      return (user + system) / 1e6;
    });
  }

  watchMemory(memory: MemoryBudget): void {
    this.gauge('lockstep_payload_bytes', 'Setups and snapshots that rooms hold.', () => memory.usedBytes);
  }

  private byCode(name: string, help: string): Counter<'code'> {
    return new Counter({ name, help, labelNames: ['code'], registers: [this.registry] });
  }

  private gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({
      name,
      help,
      registers: [this.registry],
      collect: () => gauge.set(read()),
    });
  }

  private total(name: string, help: string, read: () => number): void {
    const collect = (): void => {
      counter.reset();
      counter.inc(read());
    };
    const counter: Counter = new Counter({ name, help, registers: [this.registry], collect });
  }
}
