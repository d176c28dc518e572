/**
 * The seeded simulations, by name. `load` gives a function that plays one seed and throws if a promise
 * of the protocol was broken. `npm test` plays seeds 0 to `testSeeds - 1`.
 */
export const SIMULATIONS = {
  datagrams: {
    testSeeds: 60,
    load: async () => (await import('./multipath/matches.ts')).runDatagramMatchFaults,
  },
  matchmaking: {
    testSeeds: 60,
    load: async () => (await import('./matchmaking/simulation.ts')).runMatchmakingFaults,
  },
  mesh: { testSeeds: 250, load: async () => (await import('./mesh/simulation.ts')).runMeshFaults },
  multipath: {
    testSeeds: 150,
    load: async () => (await import('./multipath/simulation.ts')).runMultipathFaults,
  },
  room: { testSeeds: 300, load: async () => (await import('./room/simulation.ts')).runRoomFaults },
  store: { testSeeds: 150, load: async () => (await import('./store/simulation.ts')).runStoreFaults },
};

export const rerunCommand = (simulation, seed) => `npm run soak -- ${simulation} --from ${seed} --count 1`;
