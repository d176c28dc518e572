import { Query, World } from 'miniplex';

const world = { type: World, save: (w: World) => w.entities, load: (all: object[]) => new World(all) };
const save = (query: Query<object>) => [query.world, query.config, query.entities];
function load([world, config, entities]: [World, Query<object>['config'], object[]]) {
  const query = world.query<object>(config).connect();
  query.clear();
  for (const entity of entities) query.add(entity);
  return query;
}
export const glue = { codecs: { world, query: { type: Query, save, load } } };
