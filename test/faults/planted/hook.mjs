// A module load hook that plants one bug as its file is read, so that the work tree is never edited.
// It is plain JavaScript because it has to be registered before tsx, to see the source before tsx does.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

const bug = JSON.parse(process.env.PLANTED_BUG);
if (isMainThread) register(import.meta.url);

export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  if (url !== new URL(`../../../${bug.file}`, import.meta.url).href) return loaded;
  const parts = String(loaded.source).split(bug.find);
  if (parts.length !== 2)
    throw new Error(`the text to replace occurs ${parts.length - 1} times in ${bug.file}`);
  return { ...loaded, source: parts.join(bug.replace) };
}
