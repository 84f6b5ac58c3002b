import type { Finding, FindingKind } from '../finding.js';
import type { Severity } from '../findings/model.js';
import type { Instant } from '../time.js';

export const TARGET_TYPES = ['webhook', 'slack', 'alertmanager'] as const;
export type TargetType = (typeof TARGET_TYPES)[number];

/** A finding must match each list that is given. */
export interface Route {
  clusters?: string[];
  namespaces?: string[];
  kinds?: FindingKind[];
  severities?: Severity[];
}

/** One message to one target. */
export interface Notice {
  /** The same in every attempt, so that a receiver can drop repeats. */
  id: string;
  change: 'new' | 'withdrawn';
  /** When podtrail learned of the change. */
  noticedAt: Instant;
  /** As it was when it was first announced. */
  finding: Finding;
}

const USUAL_SEVERITIES: Severity[] = ['warning', 'critical'];

const allows = (list: readonly string[] | undefined, value: string | null): boolean =>
  list === undefined || (value !== null && list.includes(value));

export function isRouted(routes: readonly Route[], { cluster, namespace, kind, severity }: Finding): boolean {
  return routes.some(
    ({ clusters, namespaces, kinds, severities = USUAL_SEVERITIES }) =>
      allows(clusters, cluster) && allows(namespaces, namespace) && allows(kinds, kind) && allows(severities, severity),
  );
}
