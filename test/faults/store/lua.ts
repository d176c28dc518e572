// Runs the relay's Redis scripts on a Lua interpreter, converting values as Redis does.
import fengari from 'fengari';

const { lua, lauxlib, lualib, to_luastring: toLuaString } = fengari;
const state = lauxlib.luaL_newstate();
lualib.luaL_openlibs(state);
/** By text, each script's place in Lua's registry. Compiling is the same for every seed, so it is done once. */
const compiled = new Map<string, number>();

function push(value) {
  if (value === null) lua.lua_pushboolean(state, false);
  else if (typeof value === 'number') lua.lua_pushinteger(state, value);
  else if (!Array.isArray(value))
    lua.lua_pushstring(state, Buffer.isBuffer(value) ? value : Buffer.from(value));
  else {
    lua.lua_createtable(state, value.length, 0);
    for (const [index, item] of value.entries()) {
      push(item);
      lua.lua_rawseti(state, -2, index + 1);
    }
  }
}

function stringAt(index) {
  const bytes = lua.lua_tolstring(state, index);
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

function topValue() {
  const type = lua.lua_type(state, -1);
  if (type === lua.LUA_TNUMBER) return Math.trunc(lua.lua_tonumber(state, -1));
  if (type === lua.LUA_TSTRING) return stringAt(-1);
  if (type !== lua.LUA_TTABLE) return null;
  return Array.from({ length: lua.lua_rawlen(state, -1) }, (_, index) => {
    lua.lua_rawgeti(state, -1, index + 1);
    const item = topValue();
    lua.lua_pop(state, 1);
    return item;
  });
}

function compile(script) {
  // Redis gives a script these three as globals.
  const text = toLuaString(`local KEYS, ARGV, call = ...\nlocal redis = { call = call }\n${script}`);
  if (lauxlib.luaL_loadstring(state, text) !== lua.LUA_OK) throw new Error(String(stringAt(-1)));
  compiled.set(script, lauxlib.luaL_ref(state, lua.LUA_REGISTRYINDEX));
}

/** `call` is the script's `redis.call`: it gets a command as Buffers, and may throw. */
export function runScript(script: string, keys, args, call: (command: Buffer[]) => unknown) {
  if (!compiled.has(script)) compile(script);
  lua.lua_rawgeti(state, lua.LUA_REGISTRYINDEX, compiled.get(script));
  push(keys);
  push(args);
  lua.lua_pushjsfunction(state, () => {
    const command = Array.from({ length: lua.lua_gettop(state) }, (_, index) => stringAt(index + 1));
    try {
      push(call(command));
      return 1;
    } catch (error) {
      push(error.message);
      return lua.lua_error(state);
    }
  });
  const isOk = lua.lua_pcall(state, 3, 1, 0) === lua.LUA_OK;
  const result = topValue();
  lua.lua_settop(state, 0);
  if (!isOk) throw new Error(`ERR ${result}`);
  return result;
}
