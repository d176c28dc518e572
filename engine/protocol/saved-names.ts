/** The seats that a saved game holds under a name. `names` are the save's, by seat. An empty name matches none. */
export function seatsNamed(names: readonly string[] | undefined, name: string): number[] {
  return names?.flatMap((each, seat) => (name !== '' && each === name ? seat : [])) ?? [];
}
