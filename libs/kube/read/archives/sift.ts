import { MAX_LEADING_PROBLEMS } from '../../limits.js';
import { type Batch, UnknownForm } from '../accumulator.js';
import { isChatter } from '../chatter.js';
import { KUBECTL_LIST, SERVER_MADE } from '../refused.js';
import type { Stretch } from '../stretch.js';

/** How an object, a list, a watch frame or an audit entry begins, in JSON or YAML. */
const BEGINNING = /^[\s[{-]*"?(?:apiVersion|kind|metadata|items|type|object|auditID)"?:/;

/** Whether a file begins as an API server wrote it. Whatever is wrong with such a file is damage. */
function beginsAsKubernetes(head: string): boolean {
  let text = head;
  while (isChatter(text) && text.includes('\n')) text = text.slice(text.indexOf('\n') + 1).trimStart();
  return BEGINNING.test(text) && (SERVER_MADE.test(text) || (KUBECTL_LIST.test(text) && !/\bkind\W+List\b/.test(text)));
}

/**
 * Passes a member's batches on if it is Kubernetes', and returns its stretch; else gives nothing. A file that does not
 * begin as one has to prove it by having no more faults than records. Logs, manifests and notes that quote one do not.
 */
export async function* sifted(
  batches: AsyncGenerator<Batch, Stretch>,
  head: string,
): AsyncGenerator<Batch, Stretch | undefined> {
  const held: Batch[] = [];
  let [observations, problems] = [0, 0];
  let ours = beginsAsKubernetes(head);
  try {
    for (;;) {
      const next = await batches.next();
      if (!next.done) {
        held.push(next.value);
        observations += next.value.envelopes.length;
        problems += next.value.problems.length;
      }
      if (!ours && (next.done || observations + problems > MAX_LEADING_PROBLEMS)) {
        const saysSomething = observations > 0 || (!!next.done && next.value.resources.size > 0);
        ours = saysSomething && problems <= observations;
        if (!ours) return undefined;
      }
      if (ours) yield* held.splice(0);
      if (next.done) return next.value;
    }
  } catch (error) {
    if (error instanceof UnknownForm) return undefined;
    throw error;
  } finally {
    await batches.return(undefined as never);
  }
}
