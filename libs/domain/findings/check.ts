import { DEFAULT_FINDING_LIMITS, FINDING_RULES } from '../finding.js';
import { derivedId } from '../ids.js';
import type { Instant } from '../time.js';
import type { DerivedFinding } from './model.js';
import type { Subjects } from './rule.js';

interface Owner {
  cluster: string;
  namespace?: string;
  uid?: string;
  /** A group's. */
  id?: string;
}

/** Whom a subject's findings are about, and what their ids begin with. */
const OWNERS: { [Kind in keyof Subjects]: (subject: Subjects[Kind]) => [Owner, string[]] } = {
  pod: ({ state }) => [state, []],
  placement: ({ pod }) => [pod, [pod.cluster, pod.uid]],
  preemptor: ({ pod }) => [pod, [pod.cluster, pod.uid]],
  breach: ({ pod }) => [pod, [pod.cluster, pod.uid]],
  node: (node) => [node, []],
  outage: ({ outage: { cluster, node } }) => [{ cluster }, [cluster, node]],
  overstayers: (whose) => [whose, [whose.cluster]],
  workload: ({ workload: { cluster, namespace, kind, name } }) => [
    { cluster, namespace },
    [cluster, namespace, kind, name],
  ],
  group: ({ group }) => [group, [group.id]],
  overtaken: ({ group }) => [group, [group.id]],
};

/** Holds a subject against every rule. */
export function findingsOn<Kind extends keyof Subjects>(
  on: Kind,
  subject: Subjects[Kind],
  limits: (start: Instant) => Readonly<Record<string, number>> = () => DEFAULT_FINDING_LIMITS,
): DerivedFinding[] {
  const findings: DerivedFinding[] = [];
  for (const { kind, severity: usual, limit, check } of FINDING_RULES) {
    for (const { key, node = null, severity = usual, ...violation } of check[on]?.(subject, (start) =>
      limit ? limits(start)[limit.name]! : 0,
    ) ?? []) {
      const [{ cluster, namespace = null, uid: podUid = null, id: groupId = null }, prefix] = OWNERS[on](subject);
      const id = derivedId(...prefix, kind, ...key);
      findings.push({ id, kind, severity, cluster, namespace, podUid, groupId, node, ...violation });
    }
  }
  return findings;
}
