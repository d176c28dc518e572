import type { PlantedBug } from './bugs.ts';

const file = 'transport/multipath/multipath-link.ts';

export const BUGS: PlantedBug[] = [
  {
    name: 'the channel is used without a fence',
    file,
    find: 'this.needsFence ||= !bulk;',
    replace: '',
  },
  {
    name: 'a message on the socket overtakes those on the channel',
    file,
    find: 'this.copyToSocket();\n      this.write(bytes);',
    replace: 'this.write(bytes);',
  },
  {
    name: 'what the channel has not delivered is forgotten on falling back',
    file,
    find: 'this.copyToSocket();\n    this.unacknowledged = [];',
    replace: 'this.unacknowledged = [];',
  },
  {
    name: 'what the channel has not delivered is forgotten on closing',
    file,
    find: 'this.copyToSocket();\n    this.stop();',
    replace: 'this.stop();',
  },
  {
    name: 'an acknowledgement frees one message too many',
    file,
    find: 'number >= count',
    replace: 'number > count',
  },
  {
    name: 'a copy of a delivered message is delivered again',
    file,
    find: 'message.number === this.delivered',
    replace: 'message.number <= this.delivered',
  },
  {
    name: 'a message that comes before its fence is not held back',
    file,
    find: 'this.early.set(message.number, message.bytes);',
    replace: 'this.deliver(message.bytes);',
  },
  {
    name: 'a channel that has failed is never probed again',
    file: 'transport/multipath/channel-health.ts',
    find: 'this.probeAtMs = nowMs + this.restMs;',
    replace: '',
  },
  {
    name: 'a channel that has closed is not replaced',
    file: 'transport/multipath/relay-end.ts',
    find: 'this.offerAlarm.set(nowMs + this.retryMs);',
    replace: '',
  },
];
