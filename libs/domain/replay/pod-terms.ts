import type { Candidate, ClusterState, TenantShape } from './model.js';
import { objectsOf, requiredOf, textOf, textsOf } from './rules.js';
import { labelSelectorOf, matches, type Selector, selectorText } from './selectors.js';

/** A required term of Pod affinity or anti-affinity. */
export interface PodTerm {
  /** Of the topology. */
  key: string;
  selector: Selector;
  wanted: string;
  namespaces: string[];
  namespaceSelector: Selector;
}

type Labelled = Pick<TenantShape, 'namespace' | 'labels'>;
type Kind = 'podAffinity' | 'podAntiAffinity';

/** The API server puts this label on every namespace. */
const NAME_LABEL = 'kubernetes.io/metadata.name';

/** `matchLabelKeys` needs no reading: the API server writes them into the selector. */
export function podTermsOf(pod: Labelled & Pick<Candidate, 'affinity'>, kind: Kind): PodTerm[] {
  return objectsOf(requiredOf(pod.affinity, kind)).map((term) => {
    const selector = labelSelectorOf(term.labelSelector);
    const named = textsOf(term.namespaces);
    const namespaceSelector = labelSelectorOf(term.namespaceSelector);
    const namespaces = named.length > 0 || namespaceSelector ? named : [pod.namespace];
    return { key: textOf(term.topologyKey), selector, wanted: selectorText(selector), namespaces, namespaceSelector };
  });
}

/** Null if it turns on the labels of a namespace, and those were not recorded. */
export function termMatches(term: PodTerm, pod: Labelled, state: ClusterState): boolean | null {
  const { selector, namespaces, namespaceSelector } = term;
  if (!matches(selector, pod.labels)) return false;
  if (namespaces.includes(pod.namespace)) return true;
  if (!namespaceSelector) return false;
  const labels = state.namespaces.get(pod.namespace);
  if (!labels && namespaceSelector.some(({ key }) => key !== NAME_LABEL)) return null;
  return matches(namespaceSelector, { ...labels, [NAME_LABEL]: pod.namespace });
}
