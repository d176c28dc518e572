// Loaded first by the command and by each process that it starts. Each notes what it used, as it ends.
const { appendFileSync } = require('node:fs');

if (require('node:worker_threads').isMainThread) {
  process.on('SIGTERM', () => process.exit());
  process.on('exit', () => {
    const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
    const usage = { isCopy: Boolean(process.send), cpuMs: (userCPUTime + systemCPUTime) / 1000, maxRSS };
    appendFileSync(process.env.USAGE_FILE, `${JSON.stringify(usage)}\n`);
  });
}
