import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { nodesOf, parse } from './syntax.ts';

const isPrivate = (node) => node.accessibility === 'private' && node.kind !== 'constructor';
const leftmost = (name) => (name?.left || name?.object ? leftmost(name.left ?? name.object) : name);

/** What a declaration file declares, imports and exports, each by its name there. */
function readModule(file) {
  const { text, program } = parse(file);
  const module = { file, text, declared: new Map(), imported: new Map(), exported: new Map() };
  for (const statement of program.body) {
    if (statement.type === 'ExportAllDeclaration') throw new Error(`${file}: name the exports in place of *`);
    const from = statement.source?.value;
    for (const { imported, exported, local } of statement.specifiers ?? []) {
      if (exported) module.exported.set(exported.name, { from, name: local.name });
      else module.imported.set(local.name, { from, name: imported?.name });
    }
    const node = statement.declaration ?? statement;
    for (const { id } of node.declarations ?? (node.id ? [node] : [])) {
      const declaration = module.declared.get(id.name) ?? { module, name: id.name, nodes: [] };
      declaration.nodes.push(node);
      module.declared.set(id.name, declaration);
    }
  }
  return module;
}

class Declarations {
  private readonly modules = new Map();

  module(file) {
    if (!this.modules.has(file)) this.modules.set(file, readModule(file));
    return this.modules.get(file);
  }

  /** Follows a name to its declaration. A global, a type parameter or a name from a package has none. */
  find(module, { from, name }) {
    if (from === undefined) {
      const imported = module.imported.get(name);
      return imported ? this.find(module, imported) : module.declared.get(name);
    }
    if (!from.startsWith('.')) return undefined;
    const other = this.module(resolve(dirname(module.file), from.replace(/\.[jt]s$/, '.d.ts')));
    const found = this.find(other, other.exported.get(name) ?? { name });
    if (!found) throw new Error(`${module.file}: cannot follow ${name} into ${from}`);
    return found;
  }

  /** Its text without private members, and with `nameOf` each declaration that it mentions. */
  print({ module, nodes }, nameOf) {
    const printed = nodes.map((root) => {
      const edits = [];
      const rename = ({ start, end }, target) => target && edits.push({ start, end, text: nameOf(target) });
      const drop = (node) => isPrivate(node) && edits.push({ start: node.start, end: node.end, text: '' });
      for (const node of nodesOf(root, drop)) {
        if (node.type === 'TSImportType') {
          const name = leftmost(node.qualifier);
          const target = this.find(module, { from: node.source.value, name: name.name });
          rename({ start: node.start, end: name.end }, target);
          continue;
        }
        const mentions = [node.id, node.typeName, node.exprName, node.superClass, node.computed && node.key];
        if (/Heritage|Implements/.test(node.type)) mentions.push(node.expression);
        for (const mention of mentions.map(leftmost))
          if (mention?.type === 'Identifier') {
            const { start, name } = mention;
            rename({ start, end: start + name.length }, this.find(module, { name }));
          }
      }
      let text = '';
      let at = root.start;
      for (const edit of edits.sort((a, b) => a.start - b.start)) {
        text += module.text.slice(at, edit.start) + edit.text;
        at = edit.end;
      }
      return text + module.text.slice(at, root.end);
    });
    return printed
      .join('\n')
      .replace(/^declare /gm, '')
      .replace(/\n\s*\n/g, '\n')
      .replaceAll('    ', '  ');
  }
}

function report(manifest, folder, isAnonymous) {
  const declarations = new Declarations();
  const names = new Map();
  const entries = Object.entries(manifest.exports).flatMap(([path, { types }]) => {
    if (!types) return [];
    const module = declarations.module(join(folder, relative('dist', types)));
    const exported = [...module.exported.keys()].sort().map((name) => {
      const declaration = declarations.find(module, module.exported.get(name));
      names.set(declaration, name);
      return declaration;
    });
    return [{ title: manifest.name + path.slice(1), exported }];
  });

  const reached = [];
  const nameOf = (declaration) => {
    if (!names.has(declaration)) {
      let name = isAnonymous ? `Internal${reached.length}` : declaration.name;
      // Two modules may use one name for different things.
      while ([...names.values()].includes(name)) name += '_';
      names.set(declaration, name);
      reached.push(declaration);
    }
    return names.get(declaration);
  };
  const print = (declaration) => declarations.print(declaration, nameOf);
  const sections = entries.map(({ title, exported }) => [`## ${title}`, ...exported.map(print)]);
  // Printing one may reach more, which this loop then comes to.
  const internal = [];
  for (const declaration of reached) internal.push([names.get(declaration), print(declaration)]);
  if (!isAnonymous) internal.sort(([a], [b]) => (a < b ? -1 : 1));
  sections.push(['## Not exported, but reachable from the above', ...internal.map(([, text]) => text)]);
  return sections.flat().join('\n\n');
}

/**
 * Every export's declaration and all that those mention, less the members marked as internal. The anonymous form
 * numbers the types that are not exported, so that it does not change when they are renamed.
 */
export function publicTypes(root, isAnonymous = false) {
  const folder = mkdtempSync(join(tmpdir(), 'lockstep-types-'));
  try {
    const flags = [
      '-p',
      'tsconfig.build.json',
      '--emitDeclarationOnly',
      '--removeComments',
      '--stripInternal',
      '--outDir',
      folder,
    ];
    execFileSync('npx', ['--no-install', 'tsc', ...flags], { cwd: root, stdio: ['ignore', 2, 2] });
    return report(JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')), folder, isAnonymous);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
