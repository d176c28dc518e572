import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../support/sources.ts';

export const RELEASE_1 = '3070abbad69c07a79c9008c8bbf192f355881e6a';

/**
 * Unpacks release 1 from this repository's history into a new folder, which the caller removes. It borrows the
 * installed packages, so it needs no network.
 */
export function checkOutRelease1() {
  const archive = spawnSync('git', ['archive', RELEASE_1], { cwd: ROOT, maxBuffer: 2 ** 28 });
  if (archive.status !== 0) {
    throw new Error(
      `cannot read release 1, commit ${RELEASE_1}; in a shallow clone, run "git fetch --unshallow": ${archive.error ?? archive.stderr}`,
    );
  }
  const folder = mkdtempSync(join(tmpdir(), 'lockstep-release-1-'));
  execFileSync('tar', ['-x', '-C', folder], { input: archive.stdout });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  return folder;
}
