// Preloads tsx for running the command line from source. Where Node has `registerHooks`, tsx would use it, and so come
// after the hooks with which the command loads a game, and compile their output again.
import Module from 'node:module';

const { registerHooks } = Module;
delete Module.registerHooks;
await import('tsx');
if (registerHooks) Module.registerHooks = registerHooks;
