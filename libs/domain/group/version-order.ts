import type { GroupVersion, JobVersion, ObservationOf, Recorded } from '../observation.js';
import { compareText, compareVersions } from '../order.js';

type Ordered = Recorded<GroupVersion | JobVersion | ObservationOf<'volcanoJob'>>;

/** A removal comes last. Of two forms of one version, the richer comes first. */
export const inVersionOrder = ({ observation: a, id }: Ordered, { observation: b, id: other }: Ordered): number =>
  Number(!!a.removed) - Number(!!b.removed) ||
  compareVersions(a.rv, b.rv) ||
  Number(!a.writers) - Number(!b.writers) ||
  compareText(id, other);
