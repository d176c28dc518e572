// seedrandom's own types cover only its main file, which would bring seven generators into the bundle.
declare module 'seedrandom/lib/alea.js' {
  interface State {
    s0: number;
    s1: number;
    s2: number;
    c: number;
  }
  export default function alea(
    seed: string,
    options: { state: State | true },
  ): { (): number; state(): State };
}
