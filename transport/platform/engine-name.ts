/** What a program can learn of its host. */
export interface Host {
  /** `process.versions`. Bun, Deno and Electron all give a version of Node beside their own. */
  readonly versions?: Readonly<Record<string, string | undefined>>;
  readonly userAgent?: string;
}

const RUNTIMES = { bun: 'Bun', deno: 'Deno', electron: 'Electron', node: 'Node' };

/** Most specific first, since a browser also names those that it descends from. */
const AGENTS: readonly (readonly [pattern: RegExp, name: string])[] = [
  [/^Bun\/([\d.]+)/, 'Bun $1'],
  [/^Deno\/([\d.]+)/, 'Deno $1'],
  [/^Node\.js\/([\d.]+)/, 'Node $1'],
  [/^Cloudflare-Workers/, 'Cloudflare Workers'],
  [/Electron\/([\d.]+)/, 'Electron $1'],
  [/EdgA?\/(\d+)/, 'Edge $1'],
  [/Firefox\/(\d+)/, 'Firefox $1'],
  [/Chrome\/(\d+)/, 'Chrome $1'],
  // On iOS these run on Safari's engine, whose version is the system's, whatever their own name and version.
  [/OS (\d+)_.*(?:CriOS|FxiOS|EdgiOS)/, 'WebKit on iOS $1'],
  [/Version\/(\d+).*Safari/, 'Safari $1'],
  [/AppleWebKit/, 'WebKit'],
];

/** Names a JavaScript engine for a desync report, such as `Bun 1.2.3` or `Firefox 128`. */
export function engineName({ versions = {}, userAgent = '' }: Host): string {
  for (const [key, name] of Object.entries(RUNTIMES)) if (versions[key]) return `${name} ${versions[key]}`;
  for (const [pattern, name] of AGENTS) {
    const found = pattern.exec(userAgent);
    if (found) return name.replace('$1', found[1]);
  }
  return 'an unknown engine';
}
