import { UNDATED } from '../../domain/coverage/model.js';
import { type Observation, OBSERVATION_VERSION } from '../../domain/observation.js';
import type { Instant } from '../../domain/time.js';

/** The resources and the time that a file tells of. */
export class Stretch {
  readonly resources = new Set<string>();
  earliest?: Instant;
  latest?: Instant;

  reach(at: Instant): void {
    if (this.earliest === undefined || at < this.earliest) this.earliest = at;
    if (this.latest === undefined || at > this.latest) this.latest = at;
  }

  include({ resources, earliest, latest }: Stretch): void {
    for (const resource of resources) this.resources.add(resource);
    for (const at of [earliest, latest]) if (at) this.reach(at);
  }

  /** Its coverage mark. That holds nothing but the file's own content, so that importing the file again adds nothing. */
  marks(cluster: string): Observation[] {
    if (this.resources.size === 0) return [];
    // An empty list has no time of its own, and must not move the cluster's now.
    const to = this.latest ?? UNDATED;
    const from = this.earliest ?? to;
    const spans = [...this.resources].sort().map((resource) => ({ resource, state: 'Imported' as const, from, to }));
    return [{ v: OBSERVATION_VERSION, type: 'mark', cluster, at: to, spans }];
  }
}
