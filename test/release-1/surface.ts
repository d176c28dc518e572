import { read } from '../support/sources.ts';

/** The entries of a list, without its comments and blank lines. */
export const linesOf = (text) => text.split('\n').filter((line) => line && !line.startsWith('#'));

export const RELEASE_1_SURFACE = linesOf(read('test/fixtures/release-1/surface.txt'));
