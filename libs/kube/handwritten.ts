// People write policies and settings by hand. The readers of saved objects forgive what these must not, such as a
// repeated key.
import { type Document, LineCounter, parseAllDocuments, type Scalar, visit } from 'yaml';
import { PodtrailError } from '../domain/errors.js';
import { MAX_YAML_ALIASES } from './limits.js';
import { BrokenStream, type Bytes, Expansion, textOf } from './read/bytes.js';

const refusal = (message: string): PodtrailError => new PodtrailError('BAD_INPUT', message);

export async function wholeText(source: Bytes, maxBytes: number, tooLarge: string): Promise<string> {
  let [text, size] = ['', 0];
  try {
    for await (const chunk of textOf(source, new Expansion())) {
      if ((size += Buffer.byteLength(chunk)) > maxBytes) throw new PodtrailError('TOO_LARGE', tooLarge);
      text += chunk;
    }
  } catch (error) {
    throw error instanceof BrokenStream ? refusal(error.message) : error;
  }
  return text;
}

function valueOf(document: Document.Parsed, lines: LineCounter): unknown {
  const refuseAt = (offset: number, message: string): never => {
    throw refusal(`line ${lines.linePos(offset).line}: ${message}`);
  };
  const [fault] = [...document.errors, ...document.warnings];
  if (fault?.code === 'TAG_RESOLVE_FAILED') refuseAt(fault.pos[0], 'Put a selector that begins with ! in quotes.');
  if (fault) refuseAt(fault.pos[0], `This is not valid YAML or JSON: ${fault.message.slice(0, 200)}.`);
  // The library's own check is quadratic, and does not name the key.
  visit(document, {
    Map(_place, { items }) {
      const seen = new Set<unknown>();
      for (const { value, range } of items.map(({ key }) => key as Scalar.Parsed)) {
        if (seen.has(value))
          refuseAt(range[0], `The key ${JSON.stringify(value).slice(0, 80)} is given twice. Keep one.`);
        seen.add(value);
      }
    },
  });
  return document.toJS({ maxAliasCount: MAX_YAML_ALIASES });
}

/** Those of a list count as documents. */
export function documentsOf(text: string): unknown[] {
  const lineCounter = new LineCounter();
  try {
    const options = { lineCounter, uniqueKeys: false, stringKeys: true, resolveKnownTags: false, prettyErrors: false };
    // YAML counts a lone CR as the end of a line, and the library does not.
    return parseAllDocuments(text.replace(/\r\n?/g, '\n'), options).flatMap(
      (document) => valueOf(document, lineCounter) ?? [],
    );
  } catch (error) {
    if (error instanceof PodtrailError) throw error;
    throw refusal('This is nested too deeply, or its aliases cannot be followed. Write it out plainly.');
  }
}
