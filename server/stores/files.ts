import * as fs from 'node:fs/promises';

/** For `catch`: a file that is not there gives nothing, and any other failure is thrown again. */
export function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
  return undefined;
}

/** A relay that is killed meanwhile leaves the earlier contents. */
export async function replaceFile(file: string, contents: Uint8Array): Promise<void> {
  await fs.writeFile(`${file}.new`, contents, { mode: 0o600 });
  await fs.rename(`${file}.new`, file);
}
