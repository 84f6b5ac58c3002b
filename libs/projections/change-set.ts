import { condensed, type Revision } from '../domain/state/revision.js';
import type { Subject } from '../domain/subject.js';
import type { Changes, PodChange } from './async/projection.js';
import { recordUnderived, type Underived } from './async/underived.js';
import type { Sql } from '../db/sql.js';
import { ANEW, appendChanges, encodeChange, type Removal } from './feed/changes.js';

/** Gathers what one transaction changes, for the feed and for the async projections. */
export class ChangeSet implements Changes {
  readonly pods: PodChange[] = [];
  readonly subjects: Subject[] = [];
  readonly lists: Changes['lists'] = [];
  readonly limits: string[] = [];
  readonly revised: Revision[] = [];
  /** The nodes whose labels may now read differently. Only the round that folded them reads this. */
  readonly relabelled: Subject[] = [];
  /** The Pods of workloads whose causes changed. Only the round that replayed them reads this. */
  readonly diagnosed: PodChange[] = [];
  /** What could not be derived. Its observations are stored all the same, so it can be tried again. */
  readonly faults: Underived[] = [];
  private readonly feed: string[] = [];

  /** `removal` is given if these changes follow from one. */
  constructor(private readonly removal?: Removal) {}

  entryChanged(change: 'new' | 'revised' | 'withdrawn', key: string, id: string): void {
    if (this.removal === 'pruned' && change === 'withdrawn')
      this.feed.push(encodeChange({ change: 'pruned', key, id }));
    else if (this.removal === 'erased' && change === 'revised')
      this.feed.push(...ANEW.map((step) => encodeChange({ change: step, key, id })));
    else this.feed.push(encodeChange({ change, key, id }));
  }

  /** Takes over the changes of a step that has succeeded. */
  absorb(step: ChangeSet): void {
    // A spread would overflow the stack for a large round.
    for (const pod of step.pods) this.pods.push(pod);
    for (const subject of step.subjects) this.subjects.push(subject);
    for (const change of step.feed) this.feed.push(change);
    for (const revision of step.revised) this.revised.push(revision);
    for (const node of step.relabelled) this.relabelled.push(node);
    for (const pod of step.diagnosed) this.diagnosed.push(pod);
    this.lists.push(...step.lists);
    this.limits.push(...step.limits);
  }

  /** Locks the head row if any entry changed, so call it last. */
  async write(tx: Sql): Promise<void> {
    const { pods, subjects, lists, limits } = this;
    await recordUnderived(tx, this.faults);
    const revised = condensed(this.revised);
    const weight = pods.length + subjects.length + lists.length + limits.length || revised.length;
    if (weight > 0) {
      const changes: Changes = { pods, subjects, lists, limits, revised };
      await tx.query('INSERT INTO dirty (weight, changes) VALUES ($1, $2)', [weight, JSON.stringify(changes)]);
    }
    await appendChanges(tx, 'entry', this.feed);
  }
}
