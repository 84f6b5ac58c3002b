import type { ReactNode } from 'react';
import type { Queue, QueueQuota } from '../../../libs/client/api.js';
import { Meter } from '../charts/bars.js';
import { formatAmount } from '../logic/format.js';
import { QUOTA_COLOURS } from '../logic/palette.js';
import { Badge } from './layout.js';

export function QueueBadge({ queue: { state, inferred } }: { queue: Queue }): ReactNode {
  return state ? (
    <Badge word={state}>{`${state}${inferred ? ' (inferred)' : ''}`}</Badge>
  ) : (
    <Badge word="NotOnRecord" />
  );
}

/** "6 of 8", or what is known of that. */
export function formatUse({ resource, used, nominal, limit }: QueueQuota): string {
  const quota = nominal ?? limit;
  const amount = used === null ? 'Unknown' : formatAmount(resource, used);
  return quota === null ? amount : `${amount} of ${formatAmount(resource, quota)}`;
}

export function QuotaUse({ quota, named }: { quota: QueueQuota; named: string }): ReactNode {
  const { resource, used, nominal, limit, borrowed } = quota;
  const bound = nominal ?? limit;
  return (
    <span className="usage">
      <Meter share={used && bound !== null ? used / bound : 0} colour={borrowed ? QUOTA_COLOURS.borrowed : undefined} />
      {formatUse(quota)}
      <span className="muted">
        {named}
        {!!borrowed && `, ${formatAmount(resource, borrowed)} borrowed`}
        {bound === null && ', no quota'}
      </span>
    </span>
  );
}
