import { addEntity, createEntityIndex, createWorld, getEntityComponents as partsOf, query } from 'bitecs';

export const newWorld = <T>(stores: T, ids = createEntityIndex()) => createWorld({ stores, ids }, ids);
export const inOrder = (world: object, terms: unknown[]) => query(world, terms).toSorted((a, b) => a - b);
type Ecs = ReturnType<typeof newWorld>;
const save = (w: Ecs) => [w.stores, w.ids, w.ids.dense.slice(0, w.ids.aliveCount).map((e) => partsOf(w, e))];
function load([stores, ids, entities]: [unknown, Ecs['ids'], object[][]]) {
  const world = newWorld(stores, { ...ids, aliveCount: 0 });
  for (const components of entities) addEntity(world, ...components);
  return world;
}
export const glue = { codecs: { world: { test: (o: object) => 'stores' in o && 'ids' in o, save, load } } };
