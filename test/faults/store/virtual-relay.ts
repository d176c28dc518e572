import { RelayProcess } from './relay-process.ts';

/** A relay whose one room the judges of the store simulation watch. */
export class VirtualRelay extends RelayProcess {
  constructor(id: number, cluster) {
    super(id, cluster, (report) =>
      this.isRunning ? cluster.reportJudge.hook(this, report) : new Promise(() => {}),
    );
  }

  get isSuperseded() {
    return this.cluster.storeJudge.holder !== this;
  }

  get hasRoom() {
    return this.isRunning && this.context.metrics.counts.rooms > 0;
  }

  matchKey() {
    return this.cluster.storeJudge.logOf(this);
  }

  published(facts) {
    this.cluster.storeJudge.published(this, facts);
  }

  protected override exit() {
    this.cluster.storeJudge.shutDown(this);
    super.exit();
  }

  protected override roomLink(held, hello) {
    const tap = this.cluster.scenario.judge.tap(held, hello, this);
    return {
      ...{ send: tap.link.send, close: tap.link.close },
      get isOpen() {
        return held.isOpen;
      },
      listen: (events) => held.listen(tap.wrap(events)),
    };
  }
}
