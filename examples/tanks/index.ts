export { bot } from './driver.ts';
export { tanks as default } from './game.ts';
