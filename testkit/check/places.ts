// Finds the game's code, or its dependency's, on a stack.

// Stack frames name the sources or the build, depending on source maps.
const PACKAGE = decodeURI(import.meta.url).replace(/^file:\/+|(dist\/)?testkit\/check\/[^/]*$/g, '');
const OUR_FOLDERS = ['sim', 'engine', 'replay', 'transport', 'match', 'testkit', 'cli'].flatMap((folder) => [
  `${PACKAGE}${folder}/`,
  `${PACKAGE}dist/${folder}/`,
]);
/** Enough frames to get past the wrappers, and enough to get through a library to its caller. */
const NEAR_FRAMES = 16;
const FAR_FRAMES = 64;

/** What module hooks add to a file's address. */
const SUFFIX = /(\?|#lockstep-)[^:]*/;

const pathOf = (place: string) =>
  place.startsWith('file://') ? decodeURI(place.slice('file://'.length)) : place;

/** Whether a path or a file's URL is in this library. */
export function isOurs(place: string): boolean {
  const path = pathOf(place).replaceAll('\\', '/');
  return OUR_FOLDERS.some((folder) => path.includes(folder));
}

/** The installed package that a path lies in, if any. */
export function packageOf(place: string): string | undefined {
  return /^.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/.exec(place)?.[1].replace('\\', '/');
}

function placesOf(error: unknown): string[] {
  const stack = error instanceof Error ? (error.stack ?? '') : '';
  return [...stack.matchAll(/^\s+at (?:[^(\n]*\()?(.+:\d+:\d+)\)?$/gm)]
    .map(([, frame]) => pathOf(frame).replace(SUFFIX, ''))
    .filter((place) => !place.startsWith('node:') && !isOurs(place));
}

/** The innermost place on an error's stack that is neither in this library nor in the host. */
export function placeOf(error: unknown): string | undefined {
  return placesOf(error)[0];
}

function withFrames<Result>(count: number, job: () => Result): Result {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = count;
  try {
    return job();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** The places of the running call, innermost first, as source maps give them. */
export const currentPlaces = (): string[] => withFrames(FAR_FRAMES, () => placesOf(new Error()));

/**
 * The innermost place outside this library, without source maps, which makes it quick enough for every call.
 * It is empty on an engine that does not offer its stack frames.
 */
export function currentCaller(): string {
  const { prepareStackTrace } = Error;
  Error.prepareStackTrace = (_error, frames) => frames;
  try {
    const frames: unknown = withFrames(NEAR_FRAMES, () => new Error().stack);
    for (const frame of Array.isArray(frames) ? (frames as NodeJS.CallSite[]) : []) {
      const file = frame.getFileName()?.replace(SUFFIX, '');
      if (file && !isOurs(file)) return `${file}:${frame.getLineNumber()}:${frame.getColumnNumber()}`;
    }
    return '';
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
  }
}
