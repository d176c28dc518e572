// A program written against release 1, which uses each of its exports. It stands for users' programs, so when it
// stops compiling or running, the library must be mended and not the program.
import './numbers.ts';
import './spatial.ts';
import { playOnline, playPeerToPeer } from './online.ts';
import { playAndReplay } from './replays.ts';
import { testTheGame } from './testing.ts';

await playAndReplay();
await playOnline();
await playPeerToPeer();
await testTheGame();
console.log('The program of release 1 works.');
