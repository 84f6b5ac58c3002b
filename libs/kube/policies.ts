import type { Policy } from '../domain/policy/model.js';
import { checkedTogether, MAX_POLICY_BYTES, placed, policyOf } from '../domain/policy/parse.js';
import { documentsOf, wholeText } from './handwritten.js';
import type { Bytes } from './read/bytes.js';

const TOO_LARGE = `The policies of one check may hold ${MAX_POLICY_BYTES} bytes. Split them.`;

function numbered(document: unknown, index: number, documents: readonly unknown[]): Policy {
  try {
    return policyOf(document);
  } catch (error) {
    throw documents.length > 1 ? placed(`document ${index + 1}`, error) : error;
  }
}

/** The policies of one YAML or JSON text, however it was saved. `name` is put before a fault. */
export async function readPolicies(source: Bytes, name?: string): Promise<Policy[]> {
  try {
    return checkedTogether(documentsOf(await wholeText(source, MAX_POLICY_BYTES, TOO_LARGE)).map(numbered));
  } catch (error) {
    throw name === undefined ? error : placed(name, error);
  }
}
