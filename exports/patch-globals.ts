// This path has no names to export: importing it patches the globals.
import '../match/patch-globals.ts';
