// Reads from the queries' source what each handler returns, so that the client can name it without importing the handler.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import ts from 'typescript';
import { ROOT } from './setup.js';

const FOLDERS = ['libs/queries', 'apps/api/queries'];

function descendants(node) {
  const found = [node];
  ts.forEachChild(node, (child) => void found.push(...descendants(child)));
  return found;
}

function definitionsIn(source) {
  const calls = descendants(source).filter(
    (node) => ts.isCallExpression(node) && node.expression.text === 'defineQuery',
  );
  return calls.map(({ arguments: [{ properties }], parent }) => {
    const field = (key) => properties.find(({ name }) => name?.text === key);
    const name = field('name').initializer.text;
    const type = (field('handler').initializer ?? field('handler')).type?.typeArguments?.[0];
    if (!type) throw new Error(`The handler of "${name}" must be written in place, and say Promise<Response>.`);
    const note = ts.getTextOfJSDocComment(ts.getJSDocCommentsAndTags(parent)[0]?.comment)?.replace(/\s+/g, ' ');
    return { name, type, note };
  });
}

/** Notes what a type needs: the domain's types are imported, and those of the query's own file are copied. */
function follow(type, source, needs) {
  const references = descendants(type).filter(
    (node) => ts.isTypeReferenceNode(node) || ts.isExpressionWithTypeArguments(node),
  );
  for (const name of references.map((node) => (node.typeName ?? node.expression).getText())) {
    const isNamed = (node) => node.name?.text === name;
    const own = source.statements.find(isNamed);
    const imported = source.statements.find((node) => node.importClause?.namedBindings?.elements?.some(isNamed));
    if (own) {
      const text = own.getFullText().trim();
      if (needs.copies.has(text)) continue;
      if (!own.modifiers) throw new Error(`${source.fileName}: export ${name}, since it is part of a response.`);
      follow(own, source, { ...needs, copies: needs.copies.add(text) });
    } else if (imported) {
      const file = path.posix.join(path.posix.dirname(source.fileName), imported.moduleSpecifier.text);
      if (!file.startsWith('libs/domain/'))
        throw new Error(`${source.fileName}: ${name} is part of a response. Declare it there, or in libs/domain.`);
      needs.imports.set(name, path.posix.relative('libs/client', file));
    }
  }
}

export function responseTypes(root = ROOT) {
  const found = { byQuery: new Map(), notes: new Map(), imports: new Map(), copies: new Set() };
  for (const folder of FOLDERS) {
    const names = readdirSync(path.join(root, folder), { recursive: true }).filter((name) => name.endsWith('.ts'));
    for (const file of names.map((name) => path.posix.join(folder, ...name.split(path.sep))).sort()) {
      const text = readFileSync(path.join(root, file), 'utf8');
      const source = ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true);
      for (const { name, type, note } of definitionsIn(source)) {
        found.byQuery.set(name, type.getText());
        if (note) found.notes.set(name, note);
        follow(type, source, found);
      }
    }
  }
  return found;
}
