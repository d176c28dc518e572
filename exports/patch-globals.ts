// This path has no names to export: importing it patches the globals.
export * from '../match/patch-globals.ts';
